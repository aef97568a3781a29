// Records when a session may read. A ticket is the auth server's signed statement that a session is
// valid for some epochs (time slots of 15 seconds by default). Consecutive tickets on the same
// terms are merged into one span.

import { isDeepStrictEqual } from 'node:util';
import type { Visitor } from '../options.ts';

/** An unbroken run of epochs, both ends included, on one plan with one set of attributes. */
export interface TicketSpan {
  readonly visitor: Visitor;
  readonly firstEpoch: number;
  readonly lastEpoch: number;
}

export const NO_SPANS: readonly TicketSpan[] = [];
const NO_ATTRIBUTES = Object.freeze({});

/** Frozen, because every request of the session is handed the same object. */
export function makeVisitor(
  sessionId: string,
  plan: string,
  attributes: Visitor['attributes'],
): Visitor {
  const shown = Object.keys(attributes).length ? Object.freeze({ ...attributes }) : NO_ATTRIBUTES;
  return Object.freeze({ sessionId, plan, attributes: shown });
}

export function covers(span: TicketSpan, epoch: number): boolean {
  return span.firstEpoch <= epoch && epoch <= span.lastEpoch;
}

/** Whether two spans touch or overlap, and have the same plan and attributes. */
function canMerge(one: TicketSpan, other: TicketSpan): boolean {
  return (
    one.firstEpoch <= other.lastEpoch + 1 &&
    other.firstEpoch <= one.lastEpoch + 1 &&
    one.visitor.plan === other.visitor.plan &&
    (one.visitor.attributes === other.visitor.attributes ||
      isDeepStrictEqual(one.visitor.attributes, other.visitor.attributes))
  );
}

/**
 * Puts `added` first, merged with the spans on the same terms that it touches or overlaps. Drops
 * the spans that end before `oldestEpoch`.
 */
export function withSpan(
  spans: readonly TicketSpan[],
  added: TicketSpan,
  oldestEpoch: number,
): readonly TicketSpan[] {
  let merged = added;
  const others: TicketSpan[] = [];
  for (const span of spans) {
    if (span.lastEpoch < oldestEpoch) continue;
    if (canMerge(span, added)) {
      merged = {
        visitor: span.visitor,
        firstEpoch: Math.min(span.firstEpoch, merged.firstEpoch),
        lastEpoch: Math.max(span.lastEpoch, merged.lastEpoch),
      };
    } else others.push(span);
  }
  // Unlike a spread, `concat` leaves no spare room in an array that is kept for every session.
  return [merged].concat(others);
}
