// The members as a CSV file, which an import reads back.

import { pipeline } from 'node:stream';
import { stringify } from 'csv-stringify';
import { ignoreCode, type Member, stripeIdOf } from '../orders.ts';
import { isoOrEmpty } from '../time.ts';
import { html } from '../web/html.ts';
import { BY_SUPPORT, type Context, type Routes, refusal } from './context.ts';
import { CONSOLE_PATH, checkbox, list, select } from './layout.ts';
import { STATUS_OPTIONS } from './member-parts.ts';

const PAGE_SIZE = 100;
const COLUMNS =
  'order_id email name language stripe_customer_id plan seats status ends_at reads_until joined_at unopened_gift_days'.split(
    ' ',
  );

function cellsOf(member: Member) {
  const { orderId, email, name, language, plan, seats, status, endsAt, cancelledAt } = member;
  // A cancelled order is written as ending when it was cancelled. Otherwise importing the file
  // would give its remaining time back.
  const end = Math.min(endsAt, cancelledAt ?? endsAt);
  const dates = [end, member.readsUntil, member.createdAt].map(isoOrEmpty);
  const contact = [orderId, email, name, language, stripeIdOf(member)];
  return [...contact, plan, seats, status, ...dates, member.giftDays];
}

/** Also notes the export in each history. A member who is erased meanwhile may be left out. */
async function* rows({ vouchers, form }: Context, attributes: string[]) {
  const status = (form.status || undefined) as Member['status'] | undefined;
  async function rowOf(member: Member) {
    const { orderId } = member;
    await vouchers.addToHistory(orderId, 'exported', BY_SUPPORT);
    const link = form.links ? [(await vouchers.reveal(orderId, BY_SUPPORT)).link] : [];
    return [...cellsOf(member), ...attributes.map((name) => member.attributes[name]), ...link];
  }
  let after: string | undefined;
  do {
    const page = await vouchers.listMembers({ status, limit: PAGE_SIZE, after });
    const made = page.members.map((member) => rowOf(member).catch(ignoreCode('order_unknown')));
    yield* (await Promise.all(made)).filter(Boolean);
    after = page.next;
  } while (after !== undefined);
}

export const exportRoutes: Routes = {
  'GET /export'(context) {
    const content = html`${select({ name: 'status', label: 'Members' }, [['', 'All'], ...STATUS_OPTIONS])}
      ${checkbox('links', 'Include their links. Whoever gets the file can then use every subscription in it.')}
      <h2>What will happen</h2>
      ${list([
        'You get a CSV file with their addresses, plans and dates. Spreadsheets can open it.',
        'Each member’s history will say that they were exported.',
      ])}
      <button>Download the file</button>`;
    const body = html`<h1>Export</h1><div class="card">${context.postForm(`${CONSOLE_PATH}/export`, content)}</div>`;
    return { title: 'Export', body, narrow: true };
  },

  'POST /export'(context) {
    const { service, form, now } = context;
    if (form.status && !STATUS_OPTIONS.some(([status]) => status === form.status)) {
      throw refusal('Choose which members to export.');
    }
    const names = service().plans.flatMap((plan) => plan.attributes.map(({ name }) => name));
    const attributes = [...new Set(names)];
    const columns = [...COLUMNS, ...attributes, ...(form.links ? ['link'] : [])];
    const csv = stringify({
      columns,
      header: true,
      bom: true,
      quoted: true,
      escape_formulas: true,
    });
    const download = pipeline(rows(context, attributes), csv, () => {});
    return { download, fileName: `members-${isoOrEmpty(now()).slice(0, 10)}.csv` };
  },
};
