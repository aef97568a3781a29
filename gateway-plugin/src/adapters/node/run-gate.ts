// Runs Node's request through the gate, and applies the outcome to the request and its response.
// Express, Fastify and the reverse proxy share this.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Gate } from '../../gate/gate.ts';
import { type Forward, type Guard, handle, type Outcome } from '../../gate/handle.ts';
import type { GateRequest, Reply, RequestHeaders } from '../../gate/request.ts';
import type { HeaderEdits } from '../../gate/site-request.ts';
import { PREFLIGHT } from '../../gate/verdict.ts';
import { editHead, withholdContent } from './head.ts';
import { attachPermit } from './transport.ts';

const forwardOf = Symbol('forward');
type GatedResponse = ServerResponse & { [forwardOf]?: Forward };

export class NodeGateRequest implements GateRequest {
  readonly method: string | undefined;
  readonly headers: RequestHeaders;

  constructor(
    request: IncomingMessage,
    readonly target = request.url as string,
    readonly untrustedPeer = false,
  ) {
    this.method = request.method;
    // The cast is safe: only Set-Cookie is parsed as a list, and the gate never reads it in a
    // request.
    this.headers = request.headers as RequestHeaders;
  }
}

/** The target is left for the caller to change, as each framework keeps it in its own places. */
export function runGate(
  gate: Gate,
  gateRequest: GateRequest,
  request: IncomingMessage,
  response: GatedResponse,
  guard?: Guard,
): Outcome | Promise<Outcome> {
  const outcome = handle(gate, gateRequest, guard, response[forwardOf]);
  if (outcome instanceof Promise) return outcome.then((late) => apply(late, request, response));
  return apply(outcome, request, response);
}

/**
 * Prepares a request that goes on to the site. Edits its headers and those of its response, and
 * attaches the permit, which paces the response and cuts it if the session lapses.
 */
function apply(outcome: Outcome, request: IncomingMessage, response: GatedResponse): Outcome {
  if (outcome.type !== 'forward') return outcome;
  // Middleware runs the gate again for each guard, and that run needs this outcome.
  response[forwardOf] = outcome;
  const { edits, verdict, cookiePolicy } = outcome;
  if (edits.size > 0) editHeaders(request, edits);
  if (verdict || cookiePolicy) editHead(response, verdict?.policy, cookiePolicy);
  if (verdict?.permit) attachPermit(verdict.permit, request, response);
  // A CORS preflight is let through with no session, so its response must carry no content.
  if (verdict === PREFLIGHT) withholdContent(response);
  return outcome;
}

/** Edits `headers`, `rawHeaders` and `headersDistinct`, as frameworks differ in which they read. */
function editHeaders(request: IncomingMessage, edits: HeaderEdits): void {
  const { headers, rawHeaders: raw } = request;
  for (const [name, value] of edits) {
    if (value) headers[name] = value;
    else delete headers[name];
  }
  const written: string[] = [];
  let length = 0;
  for (let i = 0; i < raw.length; i += 2) {
    const name = (raw[i] as string).toLowerCase();
    const edited = edits.get(name);
    if (edited === '' || (edited !== undefined && written.includes(name))) continue;
    if (edited !== undefined) written.push(name);
    raw[length++] = raw[i] as string;
    raw[length++] = edited ?? (raw[i + 1] as string);
  }
  const isShorter = length < raw.length;
  if (isShorter) raw.length = length;
  if (!('headersDistinct' in request)) return;
  // Node builds this view on first use, from the number of headers that it parsed. That would read
  // past the end of a shortened list, so it is then built here.
  request.headersDistinct = (isShorter ? distinctHeaders(raw) : null) as NodeJS.Dict<string[]>;
}

function distinctHeaders(raw: readonly string[]): NodeJS.Dict<string[]> {
  const distinct: NodeJS.Dict<string[]> = Object.create(null);
  for (let i = 0; i < raw.length; i += 2) {
    const name = (raw[i] as string).toLowerCase();
    distinct[name] ??= [];
    distinct[name].push(raw[i + 1] as string);
  }
  return distinct;
}

export function sendReply(response: ServerResponse, { status, headers, body = '' }: Reply): void {
  const length = status === 204 ? undefined : { 'content-length': Buffer.byteLength(body) };
  response.writeHead(status, { ...headers, ...length }).end(body);
}
