// Imports a CSV file of members. Each row sets the member's import grant: the time that imports
// have given, apart from what billing or support gave. That grant only ever grows, so an import is
// safe to repeat, also after a failure half way.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Plan } from '../../../common/src/directory.ts';
import { type GrantPreview, isRefusal, type Member, type Vouchers } from '../orders.ts';
import { DAY_MS } from '../time.ts';
import { PLAIN_LIST } from './formats.ts';
import {
  type Defaults,
  type Entitlement,
  entitlementOf,
  findPlan,
  type ReadOptions,
  UnknownPlan,
} from './member-terms.ts';
import { type MembersFile, openMembers, type Row } from './members-file.ts';
import type { Source } from './records.ts';

/** Rows that are written together share one disk sync. A larger batch would delay logins. */
const ROWS_AT_ONCE = 100;

export interface ImportOptions extends Defaults {
  readonly column?: Record<string, string>;
  readonly dryRun?: boolean;
  readonly now?: () => number;
}

export interface RefusedRow {
  readonly line: number;
  readonly outcome: 'skipped' | 'bad';
  readonly reason: string;
  /** A plan's name that needs `mapPlan`. */
  readonly unknownPlan?: string;
}

export interface ImportedRow {
  readonly line: number;
  readonly outcome: 'created' | 'extended' | 'unchanged';
  /** As the row leaves the order. In a dry run a new order's id may be made up. */
  readonly member: Member;
  /** How many days of the row's end are grace. */
  readonly graceDays: number;
  /** Absent in a dry run. */
  readonly link?: string;
}

export type RowResult = RefusedRow | ImportedRow;

export interface Import extends Pick<MembersFile, 'fields' | 'unread'> {
  /** Whose export the file was taken for. */
  readonly format: string;
  /** Nothing says who has left, so everyone counts as active. */
  readonly lacksStatus: boolean;
  /** Rows are imported as this is read. */
  readonly results: AsyncGenerator<RowResult>;
}

interface ValidRow extends Entitlement {
  readonly line: number;
}

/** Rejects, before it changes anything, if the file as a whole can't be used. */
export async function importMembers(
  source: Source,
  vouchers: Vouchers,
  plans: readonly Plan[],
  options: ImportOptions,
): Promise<Import> {
  if (options.plan) findPlan(plans, options.plan);
  const attributes = plans.flatMap((plan) => plan.attributes.map(({ name }) => name));
  const file = await openMembers(source, attributes, options.column);
  const { format, fields, unread } = file;
  if (!options.days && !fields.has('end') && !fields.has('days')) {
    const advice =
      format === PLAIN_LIST
        ? 'Give --column end=HEADING, or --days.'
        : `It holds ${format.name}, and only those who pay or were given a subscription are ` +
          'taken. Give --days to say how long they get, or import the subscriptions from Stripe.';
    throw new Error(`${source.name} has no column of end dates. ${advice}`);
  }
  if (plans.length > 1 && !options.plan && !fields.has('plan')) {
    throw new Error(
      `${source.name} has no column of plans. Give --column plan=HEADING, or --plan.`,
    );
  }
  const reading = { ...options, format, plans, now: (options.now ?? Date.now)() };

  const importOrRefuse = (row: ValidRow | RefusedRow) =>
    'outcome' in row ? row : importRow(row, vouchers, options.dryRun).catch(refusalAt(row.line));
  async function* results(): AsyncGenerator<RowResult> {
    for await (const batch of batchesOf(distinctMembers(file, reading))) {
      yield* await Promise.all(batch.map(importOrRefuse));
    }
  }
  const lacksStatus = format === PLAIN_LIST && !fields.has('status');
  return { format: format.name, fields, unread, lacksStatus, results: results() };
}

/** Yields to the event loop between batches, so that a server goes on answering logins. */
async function* batchesOf<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item[]> {
  const batch: Item[] = [];
  for await (const item of items) {
    if (batch.push(item) < ROWS_AT_ONCE) continue;
    yield batch.splice(0);
    await nextTurn();
  }
  yield batch;
}

function readRow(row: Row, reading: ReadOptions): ValidRow | RefusedRow {
  const { line } = row;
  if ('fault' in row) return { line, outcome: 'bad', reason: row.fault };
  try {
    const read = entitlementOf(row, reading);
    return 'skip' in read ? { line, outcome: 'skipped', reason: read.skip } : { line, ...read };
  } catch (error) {
    const unknown = error instanceof UnknownPlan && { unknownPlan: error.planName };
    return { line, outcome: 'bad', reason: (error as Error).message, ...unknown };
  }
}

const addressOf = ({ identity }: ValidRow) => identity.email?.normalize().toLowerCase();
const memberKeyOf = (row: ValidRow): string => addressOf(row) ?? `${row.identity.orderId}`;

/** For each member, the row that ends last. A row that gives a number of days starts now. */
async function latestRows(file: MembersFile, reading: ReadOptions) {
  const latest = new Map<string, { line: number; endsAt: number }>();
  for await (const batch of batchesOf(file.rows())) {
    for (const row of batch.map((each) => readRow(each, reading))) {
      if ('outcome' in row) continue;
      const endsAt = row.grant.endsAt ?? reading.now + (row.grant.days ?? 0) * DAY_MS;
      const best = latest.get(memberKeyOf(row));
      if (!best || endsAt > best.endsAt) latest.set(memberKeyOf(row), { line: row.line, endsAt });
    }
  }
  return latest;
}

/**
 * Refuses rows that repeat an id or address. Otherwise two people could be sent one link, or two
 * rows could race to write one order.
 */
async function* distinctMembers(
  file: MembersFile,
  reading: ReadOptions,
): AsyncGenerator<ValidRow | RefusedRow> {
  const latest = file.format.repeats ? await latestRows(file, reading) : undefined;
  const lineOfId = new Map<unknown, number>();
  const rowOfAddress = new Map<unknown, { line: number; hasId: boolean }>();

  function check(row: ValidRow): ValidRow | RefusedRow {
    const { line } = row;
    const best = latest?.get(memberKeyOf(row))?.line ?? line;
    if (best !== line) {
      return {
        line,
        outcome: 'skipped',
        reason: `Line ${best} gives this member as much or more.`,
      };
    }
    const [id, address] = [row.identity.orderId, addressOf(row)];
    const [sameId, sameAddress] = [lineOfId.get(id), rowOfAddress.get(address)];
    if (sameId) return { line, outcome: 'bad', reason: `Line ${sameId} has the same order id.` };
    // One address may pay for several orders, if each has an id.
    const hasId = Boolean(id && !id.includes('@'));
    if (sameAddress && !(hasId && sameAddress.hasId)) {
      return { line, outcome: 'bad', reason: `Line ${sameAddress.line} has the same address.` };
    }
    if (id) lineOfId.set(id, line);
    if (address) rowOfAddress.set(address, { line, hasId });
    return row;
  }

  for await (const each of file.rows()) {
    const row = readRow(each, reading);
    yield 'outcome' in row ? row : check(row);
  }
}

async function importRow(row: ValidRow, vouchers: Vouchers, dryRun = false): Promise<RowResult> {
  const { line, identity, grant, graceDays } = row;
  const accept = (preview: GrantPreview): boolean => !dryRun && !conflictOf(row, preview);
  const result = await vouchers.setGrantIf(identity, grant, accept);
  const { after: member, link } = result;
  return conflictOf(row, result) ?? { line, outcome: outcomeOf(result), member, graceDays, link };
}

function outcomeOf({ before, after, changed }: GrantPreview): ImportedRow['outcome'] {
  if (!before) return 'created';
  return changed && after.endsAt > before.endsAt ? 'extended' : 'unchanged';
}

/** Refuses a row that must not change the order which the member already has. */
function conflictOf(row: ValidRow, { before, after }: GrantPreview): RefusedRow | undefined {
  if (!before) return undefined;
  const { line, identity } = row;
  if (before.erasedAt) return { line, outcome: 'skipped', reason: 'The member was erased.' };
  if (before.status === 'cancelled') {
    return { line, outcome: 'skipped', reason: 'Its order was cancelled.' };
  }
  // Two platforms may each have a member 42. Only a Stripe id is the same person everywhere.
  const storedAddress = before.email?.toLowerCase();
  if (storedAddress && identity.email && storedAddress !== addressOf(row) && !identity.outsideIds) {
    const reason = 'Its order id belongs to a member with another address.';
    return { line, outcome: 'bad', reason };
  }
  const wasImported = before.grants.some(({ source }) => source === 'import');
  const hasOtherTerms = before.plan !== after.plan || before.seats > after.seats;
  if (wasImported && before.status === 'active' && hasOtherTerms) {
    const reason = 'It was imported with another plan or more seats. Change its order by hand.';
    return { line, outcome: 'bad', reason };
  }
}

function refusalAt(line: number): (error: unknown) => RefusedRow {
  return (error) => {
    if (!isRefusal(error)) throw error;
    return { line, outcome: 'bad', reason: error.message };
  };
}
