// A spend pays for one request from a pass's allowance, which is a number of requests in each
// period. It has an index below that number, a proof, and a token that is the same whenever the
// pass uses that index. The token is used up only after the proof is verified.

import { randomBytes } from 'node:crypto';
import { NONCE_BYTES, type ReceiptReply } from '../../../common/src/allowances.ts';
import { periodAt } from '../../../common/src/epochs.ts';
import { AnonPassError, type ErrorCode } from '../../../common/src/errors.ts';
import { readSpend, type Spend } from '../../../common/src/messages.ts';
import { asAnonPassError } from '../../../common/src/node/problems.ts';
import { encode } from '../bytes.ts';
import { scanGraceMs } from '../clock-rules.ts';
import type { Caller, FailureLimit } from '../failure-limit.ts';
import type { ActiveKey, Keyring } from '../keys/keyring.ts';
import type { Observer } from '../records.ts';
import type { VerifyQueue } from '../sessions/verify-queue.ts';
import type { SpentTokens } from './spent-tokens.ts';

/** Long enough that two attempts to spend one token never get the same random holder id. */
const HOLDER_BYTES = 12;

export interface SpendParts {
  readonly keyring: Keyring;
  readonly spentTokens: SpentTokens;
  readonly queue: VerifyQueue;
  readonly failures: FailureLimit;
  /** Brings the directory's counts up to date, if that is due. */
  readonly refreshCounts?: () => Promise<void> | undefined;
  readonly now: () => number;
  readonly observe?: Observer;
}

export class Spends {
  constructor(private readonly parts: SpendParts) {}

  /** Accepts each index of a pass's allowance only once. Returns the period of the spend. */
  async claim(message: Uint8Array, caller: Caller): Promise<number> {
    const { keyring, refreshCounts, now, observe } = this.parts;
    const spend = readSpend(message);
    await refreshCounts?.();
    const key = keyring.at(now()).find(encode(spend.keyId));
    if (!key) throw new AnonPassError('key_unknown');
    this.#requireAllowed(spend, key);
    let outcome: 'accepted' | ErrorCode = 'accepted';
    try {
      await this.#verify(message, key, caller);
      await this.#useUp(spend, key);
      return key.period;
    } catch (error) {
      outcome = asAnonPassError(error).code;
      throw error;
    } finally {
      const { allowance, index } = spend;
      const shown = { plan: key.plan.id, allowance, index, token: encode(spend.token) };
      observe?.({ kind: 'spend', time: now(), outcome, ...shown });
    }
  }

  /**
   * For a gateway in another process. The signed receipt covers the gateway's nonce, so that it
   * cannot be replayed.
   */
  async claimForGateway(body: Uint8Array, caller: Caller): Promise<ReceiptReply> {
    const [nonce, spend] = [body.subarray(0, NONCE_BYTES), body.subarray(NONCE_BYTES)];
    const period = await this.claim(spend, caller);
    const { key, signature } = this.parts.keyring.signReceipt(period, { nonce, spend });
    return { key: encode(key), signature: encode(signature) };
  }

  #requireAllowed({ allowance, index }: Spend, { period, plan }: ActiveKey): void {
    const time = this.parts.now();
    const { service } = this.parts.keyring.at(time);
    // A spend may be made just before a period ends, and arrive just after.
    const earliest = periodAt(service, time - scanGraceMs(service));
    if (period < earliest || period > periodAt(service, time)) {
      throw new AnonPassError('epoch_out_of_range');
    }
    const published = service.allowances?.find(
      (one) => one.plan === plan.id && one.period === period && one.name === allowance,
    );
    if (!published || index >= published.count) throw new AnonPassError('allowance_unknown');
  }

  async #verify(message: Uint8Array, key: ActiveKey, caller: Caller): Promise<void> {
    const { queue, failures } = this.parts;
    // A spend has a login's priority, or the lowest if its address keeps failing.
    const lane = failures.isOver(caller) ? 'suspect' : 'login';
    const verdict = await queue.verify(lane, key, message);
    if (verdict === 'valid') return;
    const code = verdict === 'does_not_decode' ? 'malformed_message' : 'proof_invalid';
    throw failures.refuse(caller, new AnonPassError(code));
  }

  async #useUp({ token }: Spend, { period }: ActiveKey): Promise<void> {
    // The store accepts a token again only from the same holder. A random holder for each attempt
    // therefore refuses a replayed spend, but not a Redis command that was resent.
    const holder = encode(randomBytes(HOLDER_BYTES));
    const claim = { holder, firstEpoch: period, tokens: [encode(token)] };
    const { status } = await this.parts.spentTokens.claim(claim);
    if (status === 'held') return;
    throw new AnonPassError(status === 'stale' ? 'epoch_out_of_range' : 'token_spent');
  }
}
