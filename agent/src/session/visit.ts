// A visit compares the service's origins and time with the wallet only once. Later values are
// compared with the visit's first ones, which the service already knows. Otherwise the service
// could try one value after another, and learn what the wallet holds from which is refused. For the
// same reason a mismatch throws a `Stop`, which blocks further logins until the person asks.

import type { Service } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { randomBetween } from '../context.ts';
import { sameCalendar } from '../slots.ts';
import { Stop } from '../stop.ts';
import type { OpenOptions } from '../types.ts';
import type { Visit } from '../wallet-format.ts';
import { CLOCK_ERROR_MS, TIME_TOLERANCE_MS, type TimeReading } from './service-time.ts';
import type { SessionContext, WalletView } from './view.ts';

const MINUTE = 60_000;

export function checkNotStopped({ stop }: WalletView): void {
  if (stop) throw new Stop(stop.code, undefined, stop);
}

/**
 * Throws for an origin that is not known to be the service's. Even asking it for a directory would
 * reveal the subscription. Once a visit has begun, only its origins count. Before that, so do those
 * in the wallet or in `approved`, and any origin if the host has set `sameSite`.
 */
export function checkMayConnect(
  view: WalletView,
  origin: string,
  { approved, sameSite }: OpenOptions,
): void {
  if (view.visit) {
    if (!view.visit.origins.includes(origin)) throw new AnonPassError('origin_not_listed');
  } else if (!sameSite && !approved?.includes(origin) && !view.approves([origin])) {
    throw new Stop('origin_not_listed');
  }
}

/**
 * All origins must be approved: a session that skipped some would stand out from the others. A host
 * that passes no list approves all.
 */
export function areApproved(origins: readonly string[], approved = origins): boolean {
  return origins.every((origin) => approved.includes(origin));
}

export function checkSameService(service: Service, view: WalletView): void {
  if (service.serviceId !== view.serviceId) throw new Stop('service_changed');
  if (!sameCalendar(service, view))
    throw new Stop('key_mismatch', 'Its epochs or periods have another length.');
}

/** Checks a directory against the wallet, and returns the current visit, starting one if needed. */
export function checkVisitDirectory(
  { clock }: SessionContext,
  view: WalletView,
  service: Service,
  approved: readonly string[] | undefined,
): Visit {
  checkNotStopped(view);
  checkSameService(service, view);
  const { origins } = service;
  if (!view.visit && !areApproved(origins, approved))
    throw new Stop('origins_unapproved', undefined, { origins });
  view.visit ??= { origins, keyIds: [], startedAt: Math.round(clock.wall()) };
  return view.visit;
}

/**
 * Refuses a service time that is far from the device's, or earlier than one reported before. A
 * visit's first reading is compared with the wallet, and later ones with that first reading.
 */
export function checkVisitTime(
  context: SessionContext,
  view: WalletView,
  visit: Visit,
  { serviceTime, roundTrip, offset }: TimeReading,
): void {
  const first = visit.time;
  if (!first) checkDeviceClock(context, offset);
  else if (offset - first.offset > CLOCK_ERROR_MS.min) throw wrongClock(offset);
  const latest = first?.latest ?? view.latestTime;
  if (serviceTime < latest - TIME_TOLERANCE_MS - roundTrip) throw new Stop('time_ran_backwards');
  visit.time = {
    offset: first?.offset ?? offset,
    latest: Math.max(first?.latest ?? 0, serviceTime),
  };
}

/**
 * Refuses a large difference between the two clocks. The limit is random each time, so that a
 * service cannot measure the device's error by probing.
 */
export function checkDeviceClock(context: SessionContext, offset: number): void {
  if (Math.abs(offset) > randomBetween(context, CLOCK_ERROR_MS.min, CLOCK_ERROR_MS.max))
    throw wrongClock(offset);
}

function wrongClock(offset: number): Stop {
  const minutes = Math.round(Math.abs(offset) / MINUTE);
  const [amount, unit] = minutes < 120 ? [minutes, 'minutes'] : [Math.round(minutes / 60), 'hours'];
  const direction = offset < 0 ? 'ahead' : 'behind';
  return new Stop('clock_wrong', `The clock is about ${amount} ${unit} ${direction}.`, {
    params: { reason: `${unit}_${direction}`, amount },
  });
}
