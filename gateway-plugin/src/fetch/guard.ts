// Puts a Request before the gate, and carries out the verdict on its Response.

import { secretIn, withoutSessionCookie } from '../gate/cookie.ts';
import type { Gate } from '../gate/gate.ts';
import {
  applyMarks,
  isPreflight,
  laterMarks,
  type Marks,
  mustSkipRevalidation,
  PREFLIGHT_HEADERS,
  REVALIDATION_HEADERS,
} from '../gate/marks.ts';
import type { Permit } from '../gate/permit.ts';
import type { Rule } from '../gate/rules.ts';
import { PREFLIGHT, type Refused } from '../gate/verdict.ts';
import { isReserved, visitorHeaders } from '../gate/visitor-headers.ts';
import type { Refusal, Visitor } from '../options.ts';
import { FetchTransport } from './body.ts';

export interface FetchOptions {
  /** The HTML that a refused browser sees, or a function that returns it. */
  readonly paywall?: string | ((request: Request, refusal: Refusal) => string | Promise<string>);
  /** Lets the publisher's own signed-in subscribers through. */
  readonly isSubscriber?: (request: Request) => boolean | Promise<boolean>;
}

type Respond = () => Response | Promise<Response>;

/** What the guards that a request has met so far have decided. */
interface Passage {
  marks?: Marks;
  permit?: Permit;
  transport?: FetchTransport;
  visitor?: Visitor;
}

export function targetOf({ url }: Request): string {
  const { pathname, search } = new URL(url);
  return pathname + search;
}

export class FetchGuard {
  readonly #passages = new WeakMap<Request, Passage>();

  constructor(
    private readonly gate: Gate,
    private readonly options: FetchOptions,
  ) {}

  visitor(request: Request): Visitor | undefined {
    return this.#passages.get(request)?.visitor;
  }

  /** With no rule, the path is open. Changes the request's headers to what the site may see. */
  async run(request: Request, rule: Rule | undefined, respond: Respond): Promise<Response> {
    const { headers } = request;
    if (headers.has('cookie') && this.gate.isAccountPath(targetOf(request))) {
      headers.set('cookie', withoutSessionCookie(headers.get('cookie') as string));
    }
    if (!rule) {
      tellOf(this.visitor(request), headers);
      return respond();
    }
    const passage = this.#passages.get(request) ?? {};
    // A guard inside another leaves the response to the outer one.
    if (passage.marks) return this.#pass(request, rule, passage, respond);
    this.#passages.set(request, passage);
    try {
      const response = await this.#pass(request, rule, passage, respond);
      if (!passage.transport?.lapsed) return finish(request, response, passage);
      discard(response);
    } catch (error) {
      passage.permit?.release();
      throw error;
    } finally {
      passage.marks = undefined;
      passage.permit = undefined;
      passage.transport = undefined;
    }
    // The session lapsed while the handler was at work.
    const lapse = this.gate.refuse(rule);
    return finish(request, await this.#refuse(request, lapse.refused), lapse);
  }

  async #pass(request: Request, rule: Rule, passage: Passage, respond: Respond): Promise<Response> {
    const { method, headers } = request;
    const isSubscriber = () => this.options.isSubscriber?.(request);
    const question = { rule, targets: [targetOf(request)], method, isSubscriber };
    const verdict =
      !rule.optional && isPreflight(method, (name) => headers.get(name))
        ? PREFLIGHT
        : await this.gate.decide(secretIn(headers.get('cookie')), question, passage.permit);
    const { permit, marks, refused } = verdict;
    passage.marks = laterMarks(passage.marks, marks);
    passage.visitor = permit?.visitor;
    if (permit && !passage.permit) {
      passage.permit = permit;
      passage.transport = new FetchTransport(permit, request);
      permit.transport = passage.transport;
    }
    if (refused) return this.#refuse(request, refused);
    tellOf(passage.visitor, headers);
    if (mustSkipRevalidation(marks, method)) {
      for (const name of REVALIDATION_HEADERS) headers.delete(name);
    }
    const response = await respond();
    return verdict === PREFLIGHT ? withoutContent(response) : response;
  }

  async #refuse(request: Request, refused: Refused): Promise<Response> {
    const { paywall } = this.options;
    const { body, ...head } = refused.reply(request.headers.get('accept'), paywall !== undefined);
    if (body !== undefined || typeof paywall !== 'function') {
      return new Response(body ?? (paywall as string), head);
    }
    return new Response(await paywall(request, refused.refusal), head);
  }
}

/** Headers reach code that the Request itself does not, such as a page of Next.js. */
function tellOf(visitor: Visitor | undefined, headers: Headers): void {
  for (const name of [...headers.keys()]) if (isReserved(name)) headers.delete(name);
  const told = visitor && visitorHeaders(visitor);
  for (const name in told) headers.set(name, told[name] as string);
}

function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

function withoutContent(response: Response): Response {
  discard(response);
  const headers = [...response.headers].filter(([name]) => PREFLIGHT_HEADERS.test(name));
  return new Response(null, { status: response.status, headers });
}

function finish(request: Request, response: Response, passage: Passage): Response {
  const { status, statusText } = response;
  const headers = new Headers(response.headers);
  applyMarks(headers, passage.marks as Marks);
  // No server reads the body of an answer to HEAD, so it would keep its permit.
  if (request.method === 'HEAD') discard(response);
  const body = request.method === 'HEAD' ? null : response.body;
  if (!body) passage.permit?.release();
  const carried = body && passage.transport ? passage.transport.carry(body) : body;
  return new Response(carried, { status, statusText, headers });
}
