// How the console names and shows a member, wherever one appears.

import type { Member } from '../orders.ts';
import { formatLastDay } from '../time.ts';
import { type Html, html } from '../web/html.ts';
import { type Context, refusal } from './context.ts';
import { type Page, table } from './layout.ts';

const STATUSES = { active: 'Active', expired: 'Ended', cancelled: 'Cancelled' } as const;
export const STATUS_OPTIONS = Object.entries(STATUSES);

export async function requestedMember({ urls, query, vouchers }: Context): Promise<Member> {
  const orderId = urls.decrypt(query.m);
  if (orderId === undefined) throw refusal('There is no such member. Search for them again.', 404);
  return vouchers.member(orderId);
}

/** `bdi` keeps right-to-left text from reordering what stands beside it. */
export const nameOf = ({ email, name, orderId, erasedAt }: Member): Html =>
  html`<bdi>${email ?? name ?? (erasedAt ? 'Erased member' : orderId)}</bdi>`;

export const memberLink = ({ urls }: Context, member: Member): Html =>
  html`<a href="${urls.of(member.orderId)}">${nameOf(member)}</a>`;

export const planName = ({ service }: Context, plan: string): string =>
  service().plans.find(({ id }) => id === plan)?.name ?? plan;

export const statusName = (status: Member['status']): string => STATUSES[status];

export const badge = ({ status, giftDays }: Member): Html =>
  giftDays && status === 'active'
    ? html`<span class="badge">Gift, not opened</span>`
    : html`<span class="badge ${status}">${STATUSES[status]}</span>`;

export function lastDayOfReading({ readsUntil, giftDays, status }: Member): string {
  if (giftDays && status === 'active') return 'Not started';
  return readsUntil ? formatLastDay(readsUntil) : 'None';
}

export const memberTable = (context: Context, members: Member[]): Html =>
  table(
    'List of members',
    ['Member', 'Status', 'Plan', 'Last day of reading'],
    members.map((member) => [
      memberLink(context, member),
      badge(member),
      planName(context, member.plan),
      lastDayOfReading(member),
    ]),
  );

export function linkPage({ urls }: Context, member: Member, link: string, lead?: Html): Page {
  const body = html`<h1>The member’s link</h1>${lead}
    <div class="card">
      <div class="field"><label for="link">Link for ${nameOf(member)}</label>
        <span class="hint">Send it to them alone. Whoever has it can use the subscription.</span>
        <textarea id="link" rows="5" readonly>${link}</textarea></div>
      <div class="buttons"><button id="copy" type="button" aria-live="polite" hidden>Copy the link</button>
        <a href="${urls.of(member.orderId)}">Back to the member</a></div>
    </div>`;
  return { title: 'Link', body, narrow: true };
}
