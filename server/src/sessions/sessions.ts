// A login starts a session, and a re-up extends it. Each shows a proof and the pass's token for
// every epoch (a short slot of time) that it claims. The store records the session as the holder of
// those tokens, so a pass serves one session at a time. The store is written only after the proof
// is verified. The grant is what the session may do, and the ticket is that grant, signed.

import { hash } from 'node:crypto';
import type { Plan } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { GrantReply } from '../../../common/src/http.ts';
import type { GrantListener, PendingReply } from '../../../common/src/local-auth.ts';
import {
  type Disclosure,
  type Presentation,
  readPresentation,
} from '../../../common/src/messages.ts';
import { asAnonPassError } from '../../../common/src/node/problems.ts';
import type { Grant } from '../../../wasm-core/src/core.ts';
import { encode } from '../bytes.ts';
import { isTimely } from '../clock-rules.ts';
import type { Caller, FailureLimit } from '../failure-limit.ts';
import type { ClaimResult, HeldTokens, TokenClaim } from '../held-tokens/store.ts';
import type { ActiveKey, Keyring } from '../keys/keyring.ts';
import type { Observer } from '../records.ts';
import type { Lane, VerifyQueue } from './verify-queue.ts';

/** A holder id is the start of the session id, followed by 168 bits of a digest. */
const SESSION_CHARACTERS = 8;
const DIGEST_CHARACTERS = 28;

const REFUSALS = {
  stale: 'epoch_out_of_range',
  unknown: 'session_unknown',
  contested: 'session_contested',
  taken: 'session_contested',
} as const;

export type Kind = 'login' | 'reup';

export interface SessionParts {
  readonly keyring: Keyring;
  readonly heldTokens: HeldTokens;
  readonly queue: VerifyQueue;
  readonly failures: FailureLimit;
  readonly now: () => number;
  readonly observe?: Observer;
}

export class Sessions {
  readonly listeners: GrantListener[] = [];

  constructor(private readonly parts: SessionParts) {}

  /**
   * Handles a login or re-up. A login that `yields` was made before the reader needed it, so if the
   * pass is in use, the other session is not marked as contested.
   */
  async present(
    kind: Kind,
    message: Uint8Array,
    caller: Caller,
    yields = false,
    reply?: PendingReply,
  ): Promise<GrantReply> {
    const { keyring, heldTokens, queue, failures } = this.parts;
    const shown = readPresentation(message, kind);
    const time = this.parts.now();
    const keys = keyring.at(time);
    const key = keys.find(encode(shown.keyId));
    if (!key) throw new AnonPassError('key_unknown');
    const claim = claimOf(shown, key);
    const grant = grantOf(shown, key.plan);
    try {
      if (!isTimely(kind, shown, key, keys.service, time)) {
        throw new AnonPassError('epoch_out_of_range');
      }
      const lane = failures.isOver(caller) ? await this.#laneForSuspect(kind, claim) : kind;
      const verdict = await queue.verify(lane, key, message);
      if (verdict !== 'valid') {
        // Count the failure against the session too, with its holder id in place of an address, so
        // that it loses the priority that `#laneForSuspect` gives.
        if (kind === 'reup' && failures.isOver(caller)) failures.count({ ip: claim.holder });
        const code = verdict === 'does_not_decode' ? 'malformed_message' : 'proof_invalid';
        throw failures.refuse(caller, new AnonPassError(code));
      }
      const outcome = await (kind === 'login' ? heldTokens.claim(claim) : heldTokens.extend(claim));
      if (yields && outcome.status === 'taken') throw new AnonPassError('pass_in_use');
      if (outcome.status !== 'held') throw await this.#refusal(kind, claim, outcome, caller);
      const ticket = encode(keyring.signTicket(key.period, grant));
      for (const listener of this.listeners) await listener(grant, reply);
      this.#record(kind, shown, claim, grant);
      return { ticket, delivered: this.listeners.length > 0 };
    } catch (error) {
      this.#record(kind, shown, claim, grant, error);
      throw error;
    }
  }

  /**
   * Chooses the verify queue's lane (priority) for an address that keeps failing. A login gets the
   * lowest, and so does a re-up whose own session keeps failing. Any other re-up keeps its priority
   * if the store would let its session extend, and is refused at once if not.
   */
  async #laneForSuspect(kind: Kind, claim: TokenClaim): Promise<Lane> {
    if (kind === 'login' || this.parts.failures.isOver({ ip: claim.holder })) return 'suspect';
    // Given only the first token, `extend` checks the session and writes nothing.
    const known = await this.parts.heldTokens.extend({
      ...claim,
      tokens: claim.tokens.slice(0, 1),
    });
    if (known.status !== 'held') throw new AnonPassError(REFUSALS[known.status]);
    return 'reup';
  }

  /** The error for a valid proof whose tokens the store refused. */
  async #refusal(
    kind: Kind,
    claim: TokenClaim,
    outcome: ClaimResult,
    caller: Caller,
  ): Promise<Error> {
    // Anyone can make a valid re-up without a pass, so one for an unknown session counts as a
    // failure.
    if (outcome.status === 'unknown') this.parts.failures.count(caller);
    if (kind === 'reup' || outcome.status !== 'taken') {
      return new AnonPassError(REFUSALS[outcome.status as keyof typeof REFUSALS]);
    }
    // A login found its pass in use. Unless that is by the same session, mark the other session as
    // contested, so that it cannot re-up and the pass is freed.
    if (!outcome.by.startsWith(claim.holder.slice(0, SESSION_CHARACTERS))) {
      await this.parts.heldTokens.contest(outcome.by, outcome.epoch);
    }
    return new AnonPassError('pass_in_use');
  }

  #record(kind: Kind, shown: Presentation, claim: TokenClaim, grant: Grant, error?: unknown): void {
    this.parts.observe?.({
      kind,
      time: this.parts.now(),
      outcome: error ? asAnonPassError(error).code : 'accepted',
      ...grant,
      sessionId: encode(shown.sessionId),
      tokens: claim.tokens,
      proof: encode(shown.proof),
    });
  }
}

/**
 * The holder id covers the key and attributes too, because a re-up states them without proving
 * them.
 */
function claimOf(
  { sessionId, disclosed, firstEpoch, tokens }: Presentation,
  key: ActiveKey,
): TokenClaim {
  const session = encode(sessionId);
  let statement = session + key.id;
  for (const { index, value } of disclosed) statement += ` ${index}=${value}`;
  const digest = hash('sha256', statement, 'base64url').slice(0, DIGEST_CHARACTERS);
  // `join` copies, where `+` would keep both whole strings alive for as long as the record.
  const holder = [session.slice(0, SESSION_CHARACTERS), digest].join('');
  return { holder, firstEpoch, tokens: tokens.map(encode) };
}

function grantOf({ sessionId, disclosed, firstEpoch, tokens }: Presentation, plan: Plan): Grant {
  const lastEpoch = firstEpoch + tokens.length - 1;
  return {
    sessionId,
    plan: plan.id,
    attributes: attributesByName(disclosed, plan),
    firstEpoch,
    lastEpoch,
  };
}

function attributesByName(disclosed: readonly Disclosure[], plan: Plan): Record<string, string> {
  const attributes: Record<string, string> = {};
  for (const { index, value } of disclosed) {
    const attribute = plan.attributes[index];
    const text = attribute?.values[value];
    if (!attribute || text === undefined) throw new AnonPassError('malformed_message');
    attributes[attribute.name] = text;
  }
  return attributes;
}
