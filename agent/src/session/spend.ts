// Pays for one request from an allowance: a number of unlinkable requests that a pass may make in
// its period. Each has an index, which can be used once. A spend reads a fresh directory, compares
// it with the wallet, and shares nothing with a session or another spend.

import { formatSpend, requestHash } from '../../../common/src/allowances.ts';
import type { Service } from '../../../common/src/directory.ts';
import { periodAt, periodStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Suite } from '../../../wasm-core/src/core.ts';
import { ENTROPY_BYTES, randomBetween } from '../context.ts';
import { asSeenFrom } from '../onions.ts';
import { fetchMirror, timeOf, withChannel } from '../requests.ts';
import { retry } from '../retry.ts';
import { Stop } from '../stop.ts';
import type { Channel, Spend, SpendRequest } from '../types.ts';
import { countUsed, noneUsed, useIndex } from '../used-indices.ts';
import { fetchTimedDirectory } from './directory.ts';
import {
  checkAddressesAreMirrored,
  checkPassIsMirrored,
  checkPassIsPublished,
} from './key-consistency.ts';
import { askTime, readingOf, type TimeReading } from './service-time.ts';
import { heldPlans } from './terms.ts';
import type { PassInfo, SessionContext, WalletView } from './view.ts';
import { checkDeviceClock, checkNotStopped, checkSameService } from './visit.ts';

/**
 * Returns the Authorization header for one request, and how many requests the allowance has left.
 * If the person has set a mirror (a copy of the directory hosted elsewhere), the two must agree.
 */
export async function spend(context: SessionContext, request: SpendRequest): Promise<Spend> {
  const { wallet } = context;
  const { allowance, method = 'GET' } = request;
  const { origin, pathname, search } = new URL(request.url);
  const before = await wallet.read();
  checkNotStopped(before);
  // A plain error is enough here, rather than a `Stop`, which blocks logins until the person acts.
  // The person's program chose this address, so a service cannot use it to test the wallet.
  if (!before.approves([origin])) throw new AnonPassError('origin_not_listed');

  request.onConnect?.();
  const [{ service, reading }, mirror] = await Promise.all([
    withChannel(context, { kind: 'session', origin }, (channel) =>
      retry(context, () => readService(context, channel, origin)),
    ),
    before.mirror && fetchMirror(context, before.mirror),
  ]);
  const period = periodAt(service, reading.serviceTime + reading.roundTrip / 2);
  const held = before.plansAt(period);
  const suites = new Map<string, Suite>();
  for (const { id, suite } of service.plans)
    if (held.includes(id)) suites.set(suite, await context.loadSuite(suite));

  const { plan, pass, index, left } = await wallet.update((view) => {
    checkNotStopped(view);
    checkSameService(service, view);
    checkDeviceClock(context, reading.offset);
    const candidates = heldPlans(view, service.plans, period).flatMap((plan) => {
      const [pass, suite] = [view.passFor(plan.id, period), suites.get(plan.suite)];
      const count = pass && countOf(service, pass, allowance);
      return pass && suite && count ? { plan, pass, suite, count } : [];
    });
    if (candidates.length === 0) throw new AnonPassError('allowance_unknown');

    for (const { plan, pass, suite, count } of candidates) {
      checkPassIsPublished(suite, service, plan, pass);
      if (mirror) {
        checkAddressesAreMirrored(service, asSeenFrom(mirror, origin));
        checkPassIsMirrored(mirror, pass);
        if ((countOf(mirror, pass, allowance) ?? count) !== count)
          throw new Stop('mirror_mismatch');
      }
      const drawn = drawIndex(context, view, pass, allowance, count);
      if (drawn) return { plan, pass, ...drawn };
    }
    const periodEnd = periodStart(service, period + 1);
    const detail = `The allowance "${allowance}" is used up until ${new Date(periodEnd).toISOString()}.`;
    // A program waits by the device's clock, so the parameter is converted to it.
    const renewsAt = periodEnd - reading.offset;
    throw new AnonPassError('allowance_used_up', detail, {
      params: { reason: 'until', allowance, renewsAt },
    });
  });

  const claim = { request: requestHash(method, origin, pathname + search), allowance, index };
  const passes = wallet.openPasses();
  const message = await passes
    .use(pass, plan, (open) => open.spend(claim, context.random(ENTROPY_BYTES)))
    .finally(() => passes.wipe());
  return { authorization: formatSpend(message), left };
}

/** Fetches the directory and the time. A spend needs only the period, so a rough time will do. */
async function readService(
  context: SessionContext,
  channel: Channel,
  origin: string,
): Promise<{ service: Service; reading: TimeReading }> {
  const { clock } = context;
  const { first, service } = await fetchTimedDirectory(context, channel, origin);
  const hasTime = service.authUrl === origin && timeOf(first.reply) !== undefined;
  const reply = hasTime ? first : await askTime(clock, channel, service.authUrl);
  return { service, reading: readingOf(clock, reply) };
}

/** How many requests the named allowance gives this pass, if its plan has that allowance. */
function countOf({ allowances }: Service, pass: PassInfo, name: string): number | undefined {
  return allowances?.find(
    (each) => each.plan === pass.plan && each.period === pass.period && each.name === name,
  )?.count;
}

/**
 * Picks an unused index uniformly at random, because indices used in order would link the spends.
 */
function drawIndex(
  context: SessionContext,
  view: WalletView,
  { keyId, period }: PassInfo,
  name: string,
  count: number,
): { index: number; left: number } | undefined {
  const usage = view.usageOf(keyId, name) ?? { keyId, period, name, count, used: noneUsed(count) };
  // By lowering the count, a service could leave this wallet a few indices that identify it.
  if (usage.count !== count) throw new Stop('allowance_changed');
  const unused = count - countUsed(usage.used);
  if (unused <= 0) return undefined;
  const { index, used } = useIndex(usage.used, Math.floor(randomBetween(context, 0, unused)));
  view.addUsage({ ...usage, used });
  return { index, left: unused - 1 };
}
