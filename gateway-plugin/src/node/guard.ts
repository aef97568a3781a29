// Puts Node's request before the gate, and carries out the verdict on its response.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { secretIn } from '../gate/cookie.ts';
import type { Gate } from '../gate/gate.ts';
import { isPreflight, mustSkipRevalidation, REVALIDATION_HEADERS } from '../gate/marks.ts';
import type { Rule } from '../gate/rules.ts';
import { PREFLIGHT, type Verdict } from '../gate/verdict.ts';
import { markHead, withholdContent } from './head.ts';
import { carry, permitOf } from './transport.ts';

/** Answers at once for a known session. Rejects only if `isSubscriber` throws. */
export function guard(
  gate: Gate,
  rule: Rule,
  request: IncomingMessage,
  response: ServerResponse,
  isSubscriber?: () => unknown,
): Verdict | Promise<Verdict> {
  const { method, headers } = request;
  if (!rule.optional && isPreflight(method, (name) => headers[name] as string | undefined)) {
    markHead(response, PREFLIGHT.marks);
    withholdContent(response);
    return PREFLIGHT;
  }
  return admit(gate, rule, request, response, isSubscriber);
}

/** As `guard`, with no exception for a preflight. */
export function admit(
  gate: Gate,
  rule: Rule,
  request: IncomingMessage,
  response: ServerResponse,
  isSubscriber?: () => unknown,
): Verdict | Promise<Verdict> {
  const verdict = gate.decide(
    secretIn(request.headers.cookie),
    rule,
    permitOf(response),
    isSubscriber,
  );
  if (verdict instanceof Promise) return verdict.then((late) => enact(late, request, response));
  return enact(verdict, request, response);
}

function enact(verdict: Verdict, request: IncomingMessage, response: ServerResponse): Verdict {
  markHead(response, verdict.marks);
  if (verdict.permit) carry(verdict.permit, request, response);
  if (mustSkipRevalidation(verdict.marks, request.method)) {
    for (const name of REVALIDATION_HEADERS) delete request.headers[name];
  }
  return verdict;
}

/** Frameworks go on to the handler when given `undefined`, or 'route', in place of an error. */
export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
