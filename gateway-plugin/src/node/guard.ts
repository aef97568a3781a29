// Puts Node's request before the gate, and carries out the verdict on its response.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { secretIn, withoutSessionCookie } from '../gate/cookie.ts';
import type { Gate, Question } from '../gate/gate.ts';
import { isPreflight, mustSkipRevalidation, REVALIDATION_HEADERS } from '../gate/marks.ts';
import { PREFLIGHT, type Verdict } from '../gate/verdict.ts';
import { markHead, withholdContent } from './head.ts';
import { carry, permitOf } from './transport.ts';

/** Answers at once for a known session. Rejects only if `isSubscriber` throws. */
export function guard(
  gate: Gate,
  question: Question,
  request: IncomingMessage,
  response: ServerResponse,
): Verdict | Promise<Verdict> {
  const header = (name: string) => request.headers[name] as string | undefined;
  if (question.rule.optional || !isPreflight(request.method, header)) {
    return admit(gate, question, request, response);
  }
  markHead(response, PREFLIGHT.marks);
  withholdContent(response);
  return PREFLIGHT;
}

/** As `guard`, with no exception for a preflight. */
export function admit(
  gate: Gate,
  question: Question,
  request: IncomingMessage,
  response: ServerResponse,
): Verdict | Promise<Verdict> {
  const verdict = gate.decide(secretIn(request.headers.cookie), question, permitOf(response));
  if (verdict instanceof Promise) return verdict.then((late) => enact(late, request, response));
  return enact(verdict, request, response);
}

function enact(verdict: Verdict, request: IncomingMessage, response: ServerResponse): Verdict {
  markHead(response, verdict.marks);
  if (verdict.permit) carry(verdict.permit, request, response);
  if (mustSkipRevalidation(verdict.marks, request.method)) {
    for (const name of REVALIDATION_HEADERS) replaceHeader(request, name, '');
  }
  return verdict;
}

/** Keeps the session's cookie from the handlers of a page on which people give their name. */
export function hideSessionOnAccountPath(gate: Gate, request: IncomingMessage): void {
  const { cookie } = request.headers;
  if (cookie && gate.isAccountPath(request.url as string)) {
    replaceHeader(request, 'cookie', withoutSessionCookie(cookie));
  }
}

/** In each of Node's views of the headers, as frameworks differ in which they read. */
function replaceHeader(request: IncomingMessage, name: string, value: string): void {
  if (request.headers[name] === undefined) return;
  const { headers, headersDistinct = {}, rawHeaders } = request;
  delete headers[name];
  delete headersDistinct[name];
  for (let i = rawHeaders.length - 2; i >= 0; i -= 2) {
    if (rawHeaders[i]?.toLowerCase() === name) rawHeaders.splice(i, 2);
  }
  if (!value) return;
  headers[name] = value;
  headersDistinct[name] = [value];
  rawHeaders.push(name, value);
}

/** Frameworks go on to the handler when given `undefined`, or 'route', in place of an error. */
export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
