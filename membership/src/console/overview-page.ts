// The console's front page.

import { ONLY_KEY } from '../mail/outbox.ts';
import { formatDay, formatMoment } from '../time.ts';
import { type Html, html } from '../web/html.ts';
import { weeksChart } from './chart.ts';
import type { Context, Routes } from './context.ts';
import { CONSOLE_PATH, card, figures, hidden, plural, table } from './layout.ts';
import { badge, memberLink, planName, STATUS_OPTIONS } from './member-parts.ts';

const MAX_LISTED = 20;

async function itemsNeedingAttention(context: Context): Promise<Html[]> {
  const { outbox, problems, vouchers, urls } = context;
  const [outage, failed, reported, unpaid] = await Promise.all([
    outbox.outages.get(ONLY_KEY),
    outbox.failed.first(MAX_LISTED),
    problems.first(MAX_LISTED),
    vouchers.withUnpaidChange(MAX_LISTED),
  ]);
  const seeMail = html`<a href="${CONSOLE_PATH}/mail">See the mail</a>`;
  const item = (text: string | Html, more?: Html) => html`<li><span>${text}</span>${more}</li>`;
  const orMore = ({ length }: unknown[]) => (length === MAX_LISTED ? 'At least ' : '');
  const dismiss = (key: string) =>
    context.postForm(
      `${CONSOLE_PATH}/dismiss`,
      html`${hidden({ key })}<button class="plain">Dismiss</button>`,
    );
  return [
    ...(outbox.isOn && outage
      ? [item(`No mail has left since ${formatMoment(outage.since)}. ${outage.reason}`, seeMail)]
      : []),
    ...(failed.length > 0
      ? [
          item(
            `${orMore(failed)}${plural(failed.length, 'message')} could not be delivered.`,
            seeMail,
          ),
        ]
      : []),
    ...reported
      .sort(([, a], [, b]) => b.time - a.time)
      .map(([key, { text, time, orderId }]) => {
        const open = orderId && html` <a href="${urls.of(orderId)}">Open the member</a>`;
        return item(
          html`${text}${open} <span class="hint">${formatMoment(time)}</span>`,
          dismiss(key),
        );
      }),
    ...unpaid.map((member) => {
      const plan = planName(context, member.unpaid?.plan ?? member.plan);
      return item(
        html`${memberLink(context, member)} has an upgrade to ${plan} waiting. It starts when its invoice is paid.`,
      );
    }),
  ];
}

export const overviewRoutes: Routes = {
  async 'GET '(context) {
    const { vouchers } = context;
    const [counted, weeks, reading, items] = await Promise.all([
      vouchers.count(),
      vouchers.weeks(),
      context.liveSessions(),
      itemsNeedingAttention(context),
    ]);
    const { startsAt = 0, joined = 0, left = 0 } = weeks.at(-1) ?? {};
    const leavers = (await vouchers.leftSince(startsAt, MAX_LISTED)).map(
      (member) => html`<li><span>${memberLink(context, member)}</span>${badge(member)}
        <span class="soft">${formatDay(member.cancelledAt ?? member.endsAt)}</span></li>`,
    );
    const plans = Object.entries(counted.plans);
    const rows = plans.map(([plan, { active, expired, cancelled }]) => [
      html`<a href="${CONSOLE_PATH}/members?plan=${encodeURIComponent(plan)}">${planName(context, plan)}</a>`,
      ...[active, expired, cancelled].map((count) => count.toLocaleString('en')),
    ]);
    const body = html`<h1>Overview</h1>
      ${items.length > 0 && html`<section class="card attention"><h2>Needs attention</h2><ul class="rows">${items}</ul></section>`}
      ${
        counted.total === 0 &&
        card(
          'No members yet',
          html`<p><a href="${CONSOLE_PATH}/add">Add your first member</a>, or
          <a href="${CONSOLE_PATH}/import">import them</a> from another platform.</p>`,
        )
      }
      ${figures([
        ['Active members', plans.reduce((sum, [, { active }]) => sum + active, 0)],
        ['Reading now', reading],
        ['Joined this week', joined],
        ['Left this week', left],
      ])}
      <div class="columns">
        ${card('Joined and left, by week', weeksChart(weeks))}
        ${card('Members by plan', table('Figures by plan', ['Plan', ...STATUS_OPTIONS.map(([, name]) => name)], rows))}
      </div>
      ${leavers.length > 0 && card(left > leavers.length ? 'The latest to leave' : 'Who left this week', html`<ul class="rows">${leavers}</ul>`)}
      <p class="soft">${items.length === 0 && 'Nothing needs attention. '}The console counts who is
        reading, and can’t tell who they are or what they read. Days are in UTC, and weeks begin on Monday.</p>`;
    return { title: 'Overview', body };
  },

  async 'POST /dismiss'({ problems, form }) {
    if (form.key && /^[\w-]+$/.test(form.key)) await problems.take(form.key);
    return { redirect: CONSOLE_PATH };
  },
};
