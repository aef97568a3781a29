// One member: their terms, devices and history, and a button for each thing that support does.

import { ONLY_KEY } from '../mail/outbox.ts';
import { digest } from '../note-tables.ts';
import { type HistoryEntry, type Member, stripeIdOf } from '../orders.ts';
import { formatDay, formatLastDay, formatMoment } from '../time.ts';
import { type Html, html } from '../web/html.ts';
import { ACTIONS } from './actions.ts';
import type { Context, Routes } from './context.ts';
import { card, notice, plural, table } from './layout.ts';
import {
  badge,
  lastDayOfReading,
  nameOf,
  planName,
  requestedMember,
  statusName,
} from './member-parts.ts';

const ACTORS: Record<HistoryEntry['by'], string> = {
  billing: 'Billing',
  import: 'Import',
  api: 'Your software',
  support: 'Support',
  member: 'The member',
};

const EVENTS: Record<HistoryEntry['kind'], string> = {
  created: 'Joined',
  setGrant: 'Terms updated',
  removeGrant: 'Terms taken back',
  extend: 'Time given',
  setEnd: 'End moved',
  change: 'Plan or seats changed',
  cancel: 'Cancelled',
  resume: 'Resumed',
  freeSeat: 'Seat freed',
  replaceCode: 'Link replaced',
  replaceDevice: 'Device replaced',
  setContact: 'Details edited',
  erase: 'Erased',
  revealed: 'Link shown',
  mailed: 'Mail sent',
  exported: 'Exported',
};

const DONE_NOTICES = new Map([
  ...Object.entries(ACTIONS).map(([name, { done }]) => [name, done] as const),
  ['added', 'The member is added, and their link is on its way.'],
  ['gift', 'The gift is on its way.'],
  ['repeat', 'That was already done, so it was not done again.'],
  ['stale', 'That no longer applies to this member, so nothing was changed.'],
]);

function facts(member: Member, context: Context): Html {
  const { email, name, language, orderId, outsideIds, giftDays, status, erasedAt } = member;
  const attributes = Object.entries(member.attributes).map(([key, value]) => `, ${key}: ${value}`);
  const end = status === 'active' ? 'Runs until' : 'Ran until';
  const rows: [string, string | Html | false | undefined][] = [
    ['Plan', planName(context, member.plan) + attributes.join('')],
    ['Seats', `${member.seats}`],
    ['Gift', giftDays !== undefined && `${plural(giftDays, 'day')}, from when it is opened`],
    [end, !giftDays && status !== 'cancelled' && formatLastDay(member.endsAt)],
    ['Cancelled', member.cancelledAt !== undefined && formatDay(member.cancelledAt)],
    ['Last day of reading', html`<strong>${lastDayOfReading(member)}</strong>`],
    ['Joined', formatDay(member.createdAt)],
    ['Address', email ? html`<bdi>${email}</bdi>` : 'None'],
    ['Name', name && html`<bdi>${name}</bdi>`],
    ['Language', language],
    ['Order id', orderId],
    [stripeIdOf(member) ? 'Ids in Stripe' : 'Other ids', outsideIds.join(', ')],
    ['Erased', erasedAt !== undefined && formatDay(erasedAt)],
  ];
  const shown = rows.map(([label, value]) => value && html`<dt>${label}</dt><dd>${value}</dd>`);
  return html`<dl class="facts">${shown}</dl>`;
}

function warnings(member: Member, context: Context): (string | false | undefined)[] {
  const { unpaid, overlapUntil, planStartsAt } = member;
  return [
    unpaid &&
      `A change to ${planName(context, unpaid.plan)}, with ${plural(unpaid.seats, 'seat')}, is waiting. It starts when its invoice is paid.`,
    planStartsAt !== undefined && `Their new plan starts on ${formatDay(planStartsAt)}.`,
    overlapUntil !== undefined &&
      `Passes of a replaced device or a former plan also work until ${formatLastDay(overlapUntil)}.`,
  ];
}

function devices({ devices: all, seats }: Member): Html {
  const rows = all.map(
    ({ waiting }, i) => html`<li><span>Device ${i + 1}</span>
      ${waiting ? html`<span class="badge">No seat</span>` : html`<span class="badge active">Has a seat</span>`}</li>`,
  );
  const taken = all.filter(({ waiting }) => !waiting).length;
  return html`<p>${taken} of ${plural(seats, 'seat')} taken.</p>
    ${all.length > 0 ? html`<ul class="rows">${rows}</ul>` : html`<p class="soft">No device has opened their present link yet.</p>`}`;
}

/** Lists what each source, such as billing or an import, has granted the member. */
function sources({ grants, joinedByEmail }: Member, context: Context): Html {
  const rows = grants.map(({ source, plan, seats, endsAt, extraDays, cancelledAt }) => {
    const terms = [
      plan && planName(context, plan),
      seats && plural(seats, 'seat'),
      cancelledAt
        ? `cancelled on ${formatDay(cancelledAt)}`
        : endsAt && `until ${formatLastDay(endsAt)}`,
      extraDays && `${plural(extraDays, 'more day')} after the rest`,
      source === 'billing' && joinedByEmail && 'matched to this member by address',
    ];
    return html`<dt>${ACTORS[source]}</dt><dd>${terms.filter(Boolean).join(', ')}</dd>`;
  });
  return html`<dl class="facts">${rows}</dl>`;
}

/** `entries` must be newest first. */
function history(entries: HistoryEntry[], context: Context): Html {
  const terms = entries.map(({ terms: { plan, seats, endsAt, status, giftDays } }) => {
    const span = giftDays
      ? `${plural(giftDays, 'day')} from when it is opened`
      : `until ${formatLastDay(endsAt)}`;
    const state = status === 'active' ? span : statusName(status).toLowerCase();
    return `${planName(context, plan)}, ${plural(seats, 'seat')}, ${state}`;
  });
  const rows = entries.map(({ time, kind, by, forced }, i) => [
    EVENTS[kind] + (forced ? ', with a second overlap allowed' : ''),
    formatMoment(time),
    kind === 'mailed' ? 'Automatic' : ACTORS[by],
    // Terms are shown only where they differ from the next older entry.
    terms[i] === terms[i + 1] ? '' : (terms[i] as string),
  ]);
  if (rows.length === 0) return html`<p class="soft">Nothing is recorded yet.</p>`;
  return table('Entries of the history', ['What', 'When', 'Who', 'New terms'], rows);
}

export const memberRoutes: Routes = {
  async 'GET /member'(context) {
    const { vouchers, outbox, urls, query } = context;
    const member = await requestedMember(context);
    const { orderId } = member;
    const [entries, failed, outage] = await Promise.all([
      vouchers.history(orderId),
      outbox.failed.get(digest(orderId)),
      outbox.outages.get(ONLY_KEY),
    ]);
    const result = DONE_NOTICES.get(query.done ?? '');
    const mailTrouble = [
      failed && `Mail to this member could not be delivered. ${failed.reason}`,
      outbox.isOn && outage && `Mail is held up, and will leave by itself. ${outage.reason}`,
    ];
    const buttons = Object.entries(ACTIONS)
      .filter(([, action]) => action.applies(member, context))
      .map(
        ([name, { label, danger }]) =>
          html`<a class="button plain ${danger && 'danger'}" href="${urls.of(orderId, name)}">${label}</a>`,
      );
    const body = html`<h1>${nameOf(member)} ${badge(member)}</h1>
      ${result && notice(result)}
      ${[...mailTrouble, ...warnings(member, context)].map((text) => text && notice(text, 'warn'))}
      <nav class="card buttons" aria-label="Actions">${buttons}</nav>
      <div class="columns">
        ${card('Subscription', facts(member, context))}
        <div>${card('Devices', devices(member))}${card('Where their terms come from', sources(member, context))}</div>
      </div>
      ${card('History', history(entries, context))}`;
    return { title: 'Member', body };
  },
};
