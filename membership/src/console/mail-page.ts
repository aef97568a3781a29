// The state of the mail, messages that failed, and mailing every member their link.

import { type Mailing, ONLY_KEY } from '../mail/outbox.ts';
import { ignoreCode } from '../orders.ts';
import { formatMoment } from '../time.ts';
import { type Html, html } from '../web/html.ts';
import { type Context, type Routes, refusal } from './context.ts';
import { CONSOLE_PATH, card, hidden, list, notice, plural } from './layout.ts';
import { memberLink } from './member-parts.ts';

const MAIL_PATH = `${CONSOLE_PATH}/mail`;
const MAX_LISTED = 50;

async function failures(context: Context): Promise<Html | false> {
  const failed = await context.outbox.failed.first(MAX_LISTED);
  const items = failed.map(async ([key, { orderId, reason }]) => {
    const member = await context.vouchers.member(orderId).catch(ignoreCode('order_unknown'));
    const buttons = html`${hidden({ key })}<div class="buttons">
      <button class="plain" name="again" value="yes">Try again</button><button class="plain">Dismiss</button></div>`;
    return html`<li><span>${member && memberLink(context, member)} <span class="hint">${reason}</span></span>
      ${context.postForm(`${MAIL_PATH}/failed`, buttons)}</li>`;
  });
  const rows = html`<ul class="rows">${await Promise.all(items)}</ul>`;
  return failed.length > 0 && card('Could not be delivered', rows);
}

function progress({ startedAt, queued, withoutAddress, done }: Mailing): Html {
  return html`<p>The mailing of ${formatMoment(startedAt)} ${done ? 'has' : 'is under way. So far it has'}
    put ${plural(queued, 'message')} in the outbox.
    ${withoutAddress > 0 && `It left out ${plural(withoutAddress, 'member')} with no address. You can export their links.`}</p>`;
}

const OFF = html`<div class="card"><p>Mail is not set up, so the console shows you each link to copy.</p>
  <p>To send mail, ask whoever runs your server to set <code>ANONPASS_SMTP_URL</code>.
  Members can then also get their link and replace a device by themselves.</p></div>`;

export const mailRoutes: Routes = {
  async 'GET /mail'(context) {
    const { outbox } = context;
    if (!outbox.isOn) return { title: 'Mail', body: html`<h1>Mail</h1>${OFF}`, narrow: true };
    const [{ count, more }, outage, mailing] = await Promise.all([
      outbox.waiting(),
      outbox.outages.get(ONLY_KEY),
      outbox.mailings.get(ONLY_KEY),
    ]);
    const state =
      count > 0
        ? `${more ? 'At least ' : ''}${plural(count, 'message')} waiting.`
        : 'No mail is waiting.';
    const start = html`<a class="button plain" href="${MAIL_PATH}/everyone">Mail every member their new link</a>`;
    const body = html`<h1>Mail</h1>
      ${outage && notice(`No mail has left since ${formatMoment(outage.since)}. ${outage.reason} Nothing is lost: it leaves once that is mended.`, 'warn')}
      ${card('Outbox', html`<p>${state}</p>`)}
      ${await failures(context)}
      ${card(
        'New links for everyone',
        html`<p>When the service’s secret has been replaced, every member has a new link.</p>
        ${mailing && progress(mailing)}${(!mailing || mailing.done) && start}`,
      )}`;
    return { title: 'Mail', body, narrow: true };
  },

  async 'POST /mail/failed'({ outbox, form: { key = '', again } }) {
    if (/^[\w-]+$/.test(key)) await (again ? outbox.retry(key) : outbox.failed.take(key));
    return { redirect: MAIL_PATH };
  },

  async 'GET /mail/everyone'(context) {
    const { plans } = await context.vouchers.count();
    const active = Object.values(plans).reduce((sum, plan) => sum + plan.active, 0);
    const content = html`<h2>What will happen</h2>
      ${list([
        `You have ${plural(active, 'active member')}. Each one with an address gets a message with their present link.`,
        'It changes no subscription. Other mail goes first meanwhile, and a restart does not stop it.',
        'Check that your mail provider allows that many messages.',
      ])}
      ${hidden({ confirmed: 'yes' })}
      <div class="buttons"><button>Mail every member</button><a href="${MAIL_PATH}">Back to the mail</a></div>`;
    const body = html`<h1>Mail every member their new link</h1>
      <div class="card">${context.postForm(`${MAIL_PATH}/everyone`, content)}</div>`;
    return { title: 'Mail every member', body, narrow: true };
  },

  async 'POST /mail/everyone'({ outbox, requestId }) {
    if (!outbox.isOn) throw refusal('Mail is not set up.');
    await outbox.mailEveryone(requestId);
    return { redirect: MAIL_PATH };
  },
};
