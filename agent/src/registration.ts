// Redeems a voucher, or tops up: fetches the passes, one for each plan and period, that the wallet
// lacks. Here the service knows who it is talking to, so nothing may depend on what an anonymous
// session learned.

import { utf8ToBytes } from '@noble/hashes/utils.js';
import {
  keyTerms,
  type Plan,
  type PublishedKey,
  type Service,
} from '../../common/src/directory.ts';
import { PERIODS_AHEAD, periodAt } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import {
  EntitlementsReply,
  type EntitlementsRequest,
  JSON_TYPE,
  MAX_PASS_REQUESTS,
  RegisterReply,
  type RegisterRequest,
  ROUTES,
} from '../../common/src/http.ts';
import { fromBase64url, toBase64url } from '../../common/src/schemas.ts';
import { CoreError, type IssuerKey } from '../../wasm-core/src/core.ts';
import { type Context, ENTROPY_BYTES } from './context.ts';
import { choosePlans, type HeldPlans, mergePlans } from './held-plans.ts';
import { confirmMove, locate, locateSubscribed } from './locate.ts';
import { asSeenFrom } from './onions.ts';
import { readReply, send, timeOf, withChannel } from './requests.ts';
import { hasCode, retry } from './retry.ts';
import { seatId, seedFor } from './seeds.ts';
import { CLOCK_ERROR_MS, TIME_TOLERANCE_MS } from './session/service-time.ts';
import { findSlot, sameCalendar } from './slots.ts';
import { drawNextTopUp } from './top-up-schedule.ts';
import type { Channel, ChannelReply, MoveOptions } from './types.ts';
import {
  type StoredPass,
  type StoredSubscription,
  TOP_UP_REFUSALS,
  type WalletData,
} from './wallet-format.ts';

/** A published key under which the subscriber may get a pass. */
interface OfferedKey {
  readonly plan: Plan;
  readonly published: PublishedKey;
}

export interface RegisterOptions extends MoveOptions {
  /** Without a code this is a top-up. */
  readonly code?: string;
  readonly serviceId?: string;
  /** The offered plan that the person agreed to add. */
  readonly accept?: string;
}

/** Redeems `code` or tops up, at the service at `origin`, and returns the stored subscription. */
export async function register(
  context: Context,
  origin: string,
  { code, serviceId, accept, acceptMove }: RegisterOptions,
): Promise<StoredSubscription> {
  const known = (await context.wallet.read())?.subscriptions ?? [];
  const atOrigin = known.find(({ site }) => site === origin);
  if (atOrigin && serviceId && atOrigin.serviceId !== serviceId)
    throw new AnonPassError('service_changed');

  return withChannel(context, { kind: 'account', origin }, async (channel) => {
    let located = await retry(context, () =>
      atOrigin
        ? locateSubscribed(context, channel, atOrigin)
        : locate(context, channel, origin, serviceId),
    );
    const stored = known.find((each) => each.serviceId === located.service.serviceId);
    if (stored && !atOrigin && !acceptMove)
      located = await confirmMove(context, channel, stored, located);
    const { site, service: directory } = located;
    const service = { ...directory, authUrl: asSeenFrom(directory, site).authUrl };
    if (!sameCalendar(service, stored ?? service))
      throw new AnonPassError('key_mismatch', 'Its epochs or periods have another length.');

    // The seed is stored before use, or a crash could leave a seat taken by a seed that nobody has.
    const seed = await context.wallet.update((wallet) => seedFor(wallet, service.serviceId));
    const account: EntitlementsRequest = {
      version: 1,
      seat: seatId(seed, service.serviceId),
      code,
    };
    const { entitlements, offset } = await askEntitlements(context, channel, service, account);
    const { plans: listed, offered } = resolveEntitlements(service, entitlements);
    const isRedemption = code !== undefined;
    const isDue = duePeriods(service, context.clock.wall(), offset);
    const accepted = choosePlans(listed, stored, { accept, isRedemption });
    const wanted = offered
      .filter(({ plan }) => accepted.some((each) => each.plan === plan))
      .filter(({ published }) => isDue(published.period))
      // A new voucher may carry other attribute values, so its passes replace those held. A top-up
      // replaces a pass whose key has changed. That is safe, because each session checks its pass's
      // key against the anonymous directory.
      .filter(
        ({ published }) =>
          code || findSlot(stored?.passes ?? [], published)?.keyId !== published.id,
      )
      .slice(0, MAX_PASS_REQUESTS);
    const passes =
      code || wanted.length > 0
        ? await obtainPasses(context, channel, service, { seed, account, wanted })
        : [];

    return context.wallet.update((wallet) => {
      // A recovery code has replaced the seed meanwhile, so these passes could not be opened.
      if (seedFor(wallet, service.serviceId) !== seed) throw new AnonPassError('wallet_not_empty');
      const subscription = findOrAdd(wallet, directory, site, !stored || isRedemption);
      storePasses(subscription, passes, offered, context.clock.wall());
      // Store a first clock offset, against which the first session's time can be checked. Only 0
      // is stored, because a value chosen by the service could identify this wallet.
      const clocksAgree = offset !== undefined && Math.abs(offset) <= TIME_TOLERANCE_MS;
      if (subscription.clockOffsets.length === 0 && clocksAgree) subscription.clockOffsets = [0];
      mergePlans(subscription, { listed, accepted, accept, isRedemption });
      storeAllowances(subscription, service, context.clock.wall());
      subscription.topUpRefusal = undefined;
      subscription.nextTopUpAt = drawNextTopUp(context, subscription);
      return subscription;
    });
  });
}

/** Adds new passes in place of any for the same plan and period, and drops expired ones. */
function storePasses(
  subscription: StoredSubscription,
  passes: StoredPass[],
  offered: OfferedKey[],
  wall: number,
): void {
  const kept = subscription.passes.filter((pass) => !findSlot(passes, pass));
  // A pass is dropped only if it is old both by the device's clock and by the periods on offer.
  const periods = offered.map(({ published }) => published.period);
  const oldest = periods.length > 0 ? Math.min(periodAt(subscription, wall), ...periods) - 1 : 0;
  subscription.passes = [...kept, ...passes]
    .filter(({ period }) => period >= oldest)
    .sort((a, b) => a.period - b.period);
}

/**
 * Asks which plans and periods are paid for. `offset` is the service's time minus the device's. If
 * a top-up is refused, the reason is stored, to be shown to the person.
 */
async function askEntitlements(
  context: Context,
  channel: Channel,
  { serviceId, authUrl }: Service,
  account: EntitlementsRequest,
): Promise<EntitlementsReply & { offset: number | undefined }> {
  try {
    return await retry(context, async () => {
      const reply = await post(channel, authUrl + ROUTES.entitlements, account);
      const serviceTime = timeOf(reply);
      const offset = serviceTime && serviceTime - Math.round(context.clock.wall());
      return { ...readReply(EntitlementsReply, reply), offset };
    });
  } catch (error) {
    const refusal = !account.code && TOP_UP_REFUSALS.find((code) => hasCode(error, code));
    if (refusal) {
      await context.wallet.update(({ subscriptions }) => {
        const subscription = subscriptions.find((each) => each.serviceId === serviceId);
        if (subscription) subscription.topUpRefusal = refusal;
      });
    }
    throw error;
  }
}

/**
 * Returns a test for the periods to fetch: the current one and the next `PERIODS_AHEAD`. A service
 * could identify a buyer by a choice of distant periods, so its time is believed only within the
 * clock error that a session accepts.
 */
function duePeriods(service: Service, wall: number, offset = 0): (period: number) => boolean {
  const clampedOffset = Math.max(-CLOCK_ERROR_MS.max, Math.min(offset, CLOCK_ERROR_MS.max));
  const current = periodAt(service, wall + clampedOffset);
  return (period) => period >= current && period <= current + PERIODS_AHEAD;
}

/** Stores the passes' quotas of single requests, and forgets their use in past periods. */
function storeAllowances(subscription: StoredSubscription, service: Service, wall: number): void {
  subscription.allowances = service.allowances?.filter((each) =>
    findSlot(subscription.passes, each),
  );
  // Keep used indices until no accepted clock error could make their period current again.
  const oldest = periodAt(service, wall - 2 * CLOCK_ERROR_MS.max);
  subscription.usage = subscription.usage?.filter(({ period }) => period >= oldest);
}

function post(
  channel: Channel,
  url: string,
  body: EntitlementsRequest | RegisterRequest,
): Promise<ChannelReply> {
  return send(channel, {
    url,
    body: { type: JSON_TYPE, bytes: utf8ToBytes(JSON.stringify(body)) },
  });
}

/** Finds each entitlement's plan and keys in the directory. */
function resolveEntitlements(
  service: Service,
  entitlements: EntitlementsReply['entitlements'],
): { plans: HeldPlans; offered: OfferedKey[] } {
  const plans: HeldPlans = [];
  const offered = new Map<PublishedKey, OfferedKey>();
  for (const { plan: planId, endsAt, periods } of entitlements) {
    const plan = service.plans.find(({ id }) => id === planId);
    if (!plan) throw new AnonPassError('pass_invalid', 'Its plan is not published.');
    const listed = plans.find((each) => each.plan === plan);
    if (listed) listed.endsAt = Math.max(listed.endsAt, endsAt);
    else plans.push({ plan, endsAt });
    for (const period of periods) {
      // A period may have begun since the directory was fetched. The next top-up gets its key.
      const published = findSlot(service.issuerKeys, { plan: planId, period });
      if (published) offered.set(published, { plan, published });
    }
  }
  return { plans, offered: [...offered.values()] };
}

/** Sends a blinded request for each wanted key, and verifies each pass that comes back. */
async function obtainPasses(
  context: Context,
  channel: Channel,
  service: Service,
  { seed, account, wanted }: { seed: string; account: EntitlementsRequest; wanted: OfferedKey[] },
): Promise<StoredPass[]> {
  const seedBytes = fromBase64url(seed);
  const opened: (OfferedKey & { key: IssuerKey })[] = [];
  try {
    for (const { plan, published } of wanted) {
      const suite = await context.loadSuite(plan.suite);
      const terms = keyTerms(service, plan, published.period);
      const key = suite.issuerKey(terms, fromBase64url(published.publicKey));
      opened.push({ plan, published, key });
      if (toBase64url(key.id) !== published.id) {
        throw new AnonPassError('directory_invalid', 'A key is listed under the wrong id.');
      }
    }
    const requests = opened.map(({ key }) =>
      toBase64url(key.requestPass(seedBytes, context.random(ENTROPY_BYTES))),
    );
    const { passes } = await retry(context, async () =>
      readReply(
        RegisterReply,
        await post(channel, service.authUrl + ROUTES.register, { ...account, requests }),
      ),
    );
    return opened.map(({ plan, published: { period, id, publicKey }, key }, position) => {
      const response = passes[position] ?? '';
      const pass = key.openPass(seedBytes, fromBase64url(response));
      const values = plan.attributes.map(({ name, values }, index) => [
        name,
        values[pass.attributes[index] ?? -1],
      ]);
      pass.free();
      return {
        plan: plan.id,
        period,
        keyId: id,
        publicKey,
        response,
        attributes: Object.fromEntries(values),
      };
    });
  } catch (cause) {
    throw cause instanceof CoreError
      ? new AnonPassError('pass_invalid', undefined, { cause })
      : cause;
  } finally {
    for (const { key } of opened) key.free();
    seedBytes.fill(0);
  }
}

/** Updates the stored subscription from the service's directory, or adds one if `mayAdd` allows. */
function findOrAdd(
  wallet: WalletData,
  service: Service,
  site: string,
  mayAdd: boolean,
): StoredSubscription {
  const { serviceId, name, origins, authUrl, epochSeconds, periodEpochs } = service;
  const found = wallet.subscriptions.find((each) => each.serviceId === serviceId);
  if (found) {
    const moved = !origins.includes(found.site);
    return Object.assign(found, { name, origins, authUrl }, moved && { site });
  }
  // The person removed the subscription while this top-up was under way.
  if (!mayAdd) throw new AnonPassError('not_subscribed');
  const subscription: StoredSubscription = {
    ...{ serviceId, site, name, origins, authUrl, epochSeconds, periodEpochs },
    ...{ plans: [], offers: [], passes: [], nextTopUpAt: 0, consent: [] },
    ...{ latestTime: 0, clockOffsets: [] },
  };
  wallet.subscriptions.push(subscription);
  return subscription;
}
