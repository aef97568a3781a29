// A transit gate's check of the code on a rider's phone. The gate holds no secret. A code has one
// token for each of the next few epochs (short slots of time). Admitting it records those tokens,
// which locks the pass out until then, so that it cannot be handed back to a second rider.

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Service } from '../../../common/src/directory.ts';
import { epochAt, epochStart } from '../../../common/src/epochs.ts';
import {
  MAX_MESSAGE_BYTES,
  type Presentation,
  readPresentation,
} from '../../../common/src/messages.ts';
import { createLogger, type Logger } from '../../../common/src/node/logger.ts';
import { asAnonPassError } from '../../../common/src/node/problems.ts';
import type { DirectorySource } from '../../../common/src/node/remote-directory.ts';
import { encode, entropy } from '../bytes.ts';
import { scanGraceMs } from '../clock-rules.ts';
import { stateFolder } from '../files.ts';
import { RedisHeldTokens } from '../held-tokens/redis.ts';
import { openFileTokens } from '../held-tokens/sqlite.ts';
import type { HeldTokens } from '../held-tokens/store.ts';
import { withRedis } from '../stores.ts';
import { type DirectoryFeed, openDirectoryFeed } from './directory-feed.ts';

const REFUSALS = {
  not_a_pass: 'This code is not a pass.',
  other_service: "This pass is not for this service, or the phone's date is wrong.",
  wrong_plan: 'This pass is not valid at this gate.',
  expired: "This code is too old. Show a new one, or check the phone's clock.",
  too_early: "The phone's clock is ahead. Try again in a moment.",
  invalid: 'This code is not genuine.',
  already_used: 'This pass was used a short while ago.',
  unavailable: 'The gate cannot check passes just now.',
} as const;

/** A rider can stand and wait for this long. Beyond it, the clock has to be corrected. */
const SHORT_WAIT_MS = 60_000;
const MINUTE_MS = 60_000;

export type ScanRefusal = keyof typeof REFUSALS;

/** Times are Unix milliseconds. */
export type ScanResult =
  | { readonly admit: true; readonly plan: string; readonly lockedUntil: number }
  | {
      readonly admit: false;
      readonly reason: ScanRefusal;
      readonly message: string;
      /** With `too_early`: nothing was used up, and the same code works from then on. */
      readonly retryAt?: number;
    };

type Refusal = ScanResult & { admit: false };

export type ScanVerifierOptions = DirectorySource & {
  readonly serviceId?: string;
  /** The plans that this gate admits. Default: all. */
  readonly plans?: readonly string[];
  /** A Redis URL. Gates on different machines must share one, or a pass opens each of them. */
  readonly redis?: string;
  /** Without Redis, the folder that keeps the lockouts. Default: ~/.local/state/anonpass. */
  readonly dir?: string;
  readonly now?: () => number;
  readonly logger?: Logger;
};

export interface ScanVerifier {
  /**
   * Never rejects. Admitting a code uses it up, except for a check with the same `attemptId`:
   * draw one at random for each rider, and repeat it only if that rider got no verdict.
   */
  check(message: Uint8Array, options?: { attemptId?: string }): Promise<ScanResult>;
  service(): Service;
  close(): Promise<void>;
}

function refuse(reason: ScanRefusal, message: string = REFUSALS[reason]): Refusal {
  return { admit: false, reason, message };
}

function roughDuration(milliseconds: number): string {
  const minutes = Math.ceil(milliseconds / MINUTE_MS);
  if (minutes < 120) return `${minutes} minutes`;
  const hours = Math.round(minutes / 60);
  return hours < 48 ? `${hours} hours` : `${Math.round(hours / 24)} days`;
}

function refuseIfUntimely(service: Service, firstEpoch: number, time: number): Refusal | undefined {
  if (firstEpoch < epochAt(service, time - scanGraceMs(service))) return refuse('expired');
  // A code for a future epoch would let a pass in before its last lockout has ended.
  const retryAt = epochStart(service, firstEpoch);
  if (retryAt <= time) return undefined;
  if (retryAt - time <= SHORT_WAIT_MS) return { ...refuse('too_early'), retryAt };
  const advice = `The phone's clock is ahead of the gate's, by ${roughDuration(retryAt - time)} or so. Correct it, and show a new code.`;
  return { ...refuse('too_early', advice), retryAt };
}

function readScan(message: Uint8Array): Presentation | undefined {
  try {
    return message.length <= MAX_MESSAGE_BYTES ? readPresentation(message, 'scan') : undefined;
  } catch {
    return undefined;
  }
}

interface Gate {
  readonly feed: DirectoryFeed;
  readonly lockouts: Pick<HeldTokens, 'claim'>;
  readonly plans?: readonly string[];
  readonly now: () => number;
}

async function checkScan(gate: Gate, message: Uint8Array, attemptId: string): Promise<ScanResult> {
  const { feed, lockouts, plans, now } = gate;
  const scan = readScan(message);
  if (!scan) return refuse('not_a_pass');
  const key = await feed.findKey(encode(scan.keyId));
  if (!key) return refuse('other_service');
  if (plans && !plans.includes(key.plan.id)) return refuse('wrong_plan');

  const service = feed.service();
  const { firstEpoch, tokens } = scan;
  const untimely = refuseIfUntimely(service, firstEpoch, now());
  if (untimely) return untimely;
  // A code must cover the whole lockout, which ends early only when the pass itself does.
  const lockoutEpochs = Math.min(key.plan.lockoutEpochs, key.lastEpoch - firstEpoch + 1);
  if (tokens.length !== lockoutEpochs) return refuse('invalid');
  const [verdict] = await key.verifier.verifyAsync([message], entropy());
  if (verdict !== 'valid') return refuse('invalid');

  // The store accepts tokens again only from the same holder. Each attempt has its own holder id,
  // so a photograph of the code is refused as already used.
  const holder = createHash('sha256').update(message).update(attemptId).digest('base64url');
  const { status } = await lockouts.claim({ holder, firstEpoch, tokens: tokens.map(encode) });
  if (status === 'stale') {
    // The code was timely by the gate's clock, and is not by the store's.
    return refuse('expired', "This code is too old, or the gate's clock is behind.");
  }
  if (status !== 'held') return refuse('already_used');
  const lockedUntil = epochStart(service, firstEpoch + lockoutEpochs);
  return { admit: true, plan: key.plan.id, lockedUntil };
}

/** A gate has no secret key, so it can check only the plans of the `public` suite. */
function requireScannablePlans(service: Service, wanted: readonly string[] | undefined): void {
  const scannable = service.plans.filter(({ suite }) => suite === 'public');
  const unknown = wanted?.find((plan) => !scannable.some(({ id }) => id === plan));
  if (unknown === undefined && scannable.length > 0) return;
  throw new Error(`The service has no plan ${unknown ? `"${unknown}" ` : ''}of the public suite.`);
}

export async function createScanVerifier(options: ScanVerifierOptions): Promise<ScanVerifier> {
  const { plans, now = Date.now, logger = createLogger() } = options;
  const feed = await openDirectoryFeed(options, logger);
  const lockoutFile = () => join(options.dir ?? stateFolder(), 'lockouts.sqlite');
  try {
    requireScannablePlans(feed.service(), plans);
    return await withRedis<ScanVerifier>(
      options.redis,
      { logger, durable: true },
      async (redis) => {
        const lockouts = redis
          ? new RedisHeldTokens(feed.service(), redis, 'scans')
          : await openFileTokens(lockoutFile(), feed.service(), now, logger);
        const gate = { feed, lockouts, plans, now };
        return {
          check: (message, { attemptId } = {}) =>
            checkScan(gate, message, attemptId || encode(entropy())).catch((error) => {
              // Called only to log an unexpected error.
              asAnonPassError(error, logger);
              return refuse('unavailable');
            }),
          service: feed.service,
          async close() {
            if ('close' in lockouts) await lockouts.close();
            redis?.close();
            feed.close();
          },
        };
      },
    );
  } catch (error) {
    feed.close();
    throw error;
  }
}
