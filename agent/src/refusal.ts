// What to do when a site answers with a challenge: a `WWW-Authenticate` header that names the plans
// and attributes that a session needs. A teaser is a free preview that carries such a challenge.

import { type Challenge, parseChallenge } from '../../common/src/http.ts';
import type { Clock, Demand, LiveState } from './types.ts';
import type { Terms } from './wallet-format.ts';

/** Enough tries for a gateway that restarted or is a second slow, without looping for ever. */
const MAX_TRIES = 3;
const PAUSE_MS = 600;

export interface Refusal {
  /** A teaser has status 200. */
  readonly status: number;
  readonly challenge: Challenge | undefined;
  /** How many refusals of this request have been answered already. */
  readonly tries: number;
}

export interface RefusalAnswer {
  readonly demand: Pick<Challenge, 'plans' | 'attributes'>;
  /** How long to wait before opening the session and asking again. */
  readonly pauseMs: number;
}

/** Whether a session's plan and attributes satisfy a demand. No listed plan means any plan. */
export function meets(
  terms: Terms,
  { plans = [], attributes = [] }: Omit<Demand, 'origin'>,
): boolean {
  const planFits = plans.length === 0 || plans.includes(terms.plan);
  return planFits && attributes.every((name) => terms.disclose.includes(name));
}

/**
 * Says how to retry, or returns undefined if a login would not help. `live` is the session, if any,
 * with which the refused request was sent.
 */
export function answerRefusal(
  { status, challenge, tries }: Refusal,
  live?: Pick<LiveState, 'plan' | 'disclosed'>,
): RefusalAnswer | undefined {
  if (!challenge || tries >= MAX_TRIES || ![200, 401, 403].includes(status)) return undefined;
  const demand = { plans: challenge.plans, attributes: challenge.attributes };
  const sessionMetDemand =
    live && meets({ plan: live.plan, disclose: Object.keys(live.disclosed) }, demand);
  // A 403 rejects an attribute's value. A teaser may also mean that the gateway forgot the session,
  // so it gets one more try.
  const valueWasRejected =
    status === 403 || (status === 200 && demand.attributes.length > 0 && tries > 0);
  return sessionMetDemand && valueWasRejected ? undefined : { demand, pauseMs: tries * PAUSE_MS };
}

export interface Exchange<Reply, Live> {
  /** Makes the request, with the session if there is one. */
  send(live: Live | undefined): Promise<Reply>;
  /** The reply's status and `WWW-Authenticate` header. */
  read(reply: Reply): { status: number; authenticate: string | null | undefined };
  /** Releases the body of a refused reply before the request is sent again. */
  discard?(reply: Reply): Promise<unknown>;
  /** Opens a session that meets the demand. Returns undefined to give up and keep the refusal. */
  open(demand: RefusalAnswer['demand']): Promise<Live | undefined>;
}

/** Requests, logs in and requests again for as long as that may help. Gives the last reply. */
export async function retryRefusals<
  Reply,
  Live extends Pick<LiveState, 'plan' | 'disclosed'> = LiveState,
>(clock: Pick<Clock, 'after'>, exchange: Exchange<Reply, Live>, live?: Live): Promise<Reply> {
  for (let tries = 0; ; tries++) {
    const reply = await exchange.send(live);
    const { status, authenticate } = exchange.read(reply);
    const answer = answerRefusal({ status, challenge: parseChallenge(authenticate), tries }, live);
    if (!answer) return reply;
    await exchange.discard?.(reply);
    if (answer.pauseMs > 0) await new Promise<void>((done) => clock.after(answer.pauseMs, done));
    live = await exchange.open(answer.demand);
    if (!live) return reply;
  }
}
