// Finding members: by the search box, or by plan and status.

import type { Member } from '../orders.ts';
import { html } from '../web/html.ts';
import type { Routes } from './context.ts';
import { CONSOLE_PATH, select } from './layout.ts';
import { memberTable, STATUS_OPTIONS } from './member-parts.ts';

const PAGE_SIZE = 50;
const SEARCH_LIMIT = 20;

export const listRoutes: Routes = {
  // A POST, so that the e-mail address stays out of the URL.
  async 'POST /search'(context) {
    // Accepts an address pasted as `mailto:a@b.c` or `Name <a@b.c>`.
    const text = context.form.q?.trim().replace(/^mailto:|^.*<(?=[^<]+>$)|>$/g, '') ?? '';
    const found = await context.vouchers.search(text);
    const [only] = found;
    if (only && found.length === 1) return { redirect: context.urls.of(only.orderId) };
    const results = only
      ? html`${memberTable(context, found)}
        ${found.length >= SEARCH_LIMIT && html`<p class="soft">There may be more. Type more of the address.</p>`}`
      : html`<p>No member matches. Try the beginning of their address, another address of theirs, or
        their Stripe id, which begins with <code>cus_</code>.</p>`;
    const body = html`<h1>Results for “<bdi>${text}</bdi>”</h1><div class="card">${results}</div>`;
    return { title: 'Search', body };
  },

  async 'GET /members'(context) {
    const { vouchers, service, query, urls } = context;
    const plans = service().plans.map(({ id, name }) => [id, name] as const);
    const filter = {
      plan: query.plan || undefined,
      status: (query.status || undefined) as Member['status'],
    };
    const page = await vouchers.listMembers({
      ...filter,
      limit: PAGE_SIZE,
      after: urls.decrypt(query.after),
    });
    const { plan = '', status = '' } = query;
    const next = page.next && new URLSearchParams({ plan, status, after: urls.encrypt(page.next) });
    const body = html`<h1>Members</h1>
      <form class="filters" action="${CONSOLE_PATH}/members">
        ${select({ name: 'plan', label: 'Plan', value: plan }, [['', 'Any'], ...plans])}
        ${select({ name: 'status', label: 'Status', value: status }, [['', 'Any'], ...STATUS_OPTIONS])}
        <button class="plain">Filter</button>
      </form>
      <div class="card">
        ${page.members.length > 0 ? memberTable(context, page.members) : html`<p>Nobody is on this page.</p>`}
      </div>
      ${next && html`<a class="button plain" href="${CONSOLE_PATH}/members?${String(next)}">Next page</a>`}`;
    return { title: 'Members', body };
  },
};
