// How far a message's epochs may lie from the server's clock. An epoch is a short slot of time (15
// seconds by default), and a message has one token for each epoch that it claims.

import type { Service } from '../../common/src/directory.ts';
import { type Calendar, epochAt } from '../../common/src/epochs.ts';
import type { Presentation } from '../../common/src/messages.ts';
import type { ActiveKey } from './keys/keyring.ts';

const MAX_SKEW_MS = 1500;
const MAX_SCAN_DELAY_MS = 5000;

const halfEpochMs = ({ epochSeconds }: Calendar): number => (epochSeconds * 1000) / 2;

/**
 * The clock difference to tolerate, in milliseconds. An agent may take the time from one replica
 * and send its next message to another.
 */
export function skewAllowance(calendar: Calendar): number {
  return Math.min(MAX_SKEW_MS, halfEpochMs(calendar));
}

/** How long a scan or spend is still accepted after its epoch or period has ended. */
export function scanGraceMs(calendar: Calendar): number {
  return Math.min(MAX_SCAN_DELAY_MS, halfEpochMs(calendar));
}

/**
 * Whether a login, or a re-up (which extends a session), may claim its epochs at `time` (Unix ms).
 */
export function isTimely(
  kind: 'login' | 'reup',
  { firstEpoch, tokens }: Presentation,
  key: ActiveKey,
  service: Service,
  time: number,
): boolean {
  const lastEpoch = firstEpoch + tokens.length - 1;
  const skew = skewAllowance(service);
  const startsInPast = firstEpoch < epochAt(service, time - skew);
  const startsTooLate = kind === 'login' && firstEpoch > epochAt(service, time + skew) + 1;
  const endsTooLate = lastEpoch > epochAt(service, time) + service.maxAhead;
  // A re-up shows no signature, so only this check keeps a pass from outliving its key.
  const isKeyValid = firstEpoch >= key.firstEpoch && lastEpoch <= key.lastEpoch;
  return !startsInPast && !startsTooLate && !endsTooLate && isKeyValid;
}
