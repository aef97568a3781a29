// The agent holds a subscriber's wallet. It redeems vouchers, tops up (fetches passes for later
// periods) and runs anonymous sessions. A stop is its refusal to log in again until the person
// asks, after a service's keys, origins or time did not match the wallet.

import { AnonPassError } from '../../common/src/errors.ts';
import { formatCode, parseVoucherCode } from '../../common/src/typed-codes.ts';
import { recover, recoveryCode } from './backup.ts';
import { type Context, contextOf, type LightAgentOptions } from './context.ts';
import { locate } from './locate.ts';
import { type RegisterOptions, register } from './registration.ts';
import { fetchMirror, originOf, withChannel } from './requests.ts';
import { scan } from './scan.ts';
import { SessionController } from './session/controller.ts';
import { sessionWallet } from './session-wallet.ts';
import { describeSubscription, summarize } from './subscription.ts';
import { keepToppedUp } from './top-up-schedule.ts';
import type { Agent, Session, Subscription, TopUpOptions } from './types.ts';

const DAY_MS = 86_400_000;

/** An agent without spends and export files, so that a bundle can leave out their ciphers. */
type LightAgent = Omit<Agent, 'exportWallet' | 'importWallet' | 'spend'>;

export function createLightAgent(options: LightAgentOptions): LightAgent {
  return lightAgentFor(contextOf(options));
}

export function lightAgentFor(context: Context): LightAgent {
  const { wallet } = context;
  const sessions = new Map<string, Session>();

  /** Returns the service's one session controller, which is made on first use. */
  function session(serviceId: string): Session {
    const found =
      sessions.get(serviceId) ??
      new SessionController({ ...context, wallet: sessionWallet(context, serviceId) });
    sessions.set(serviceId, found);
    return found;
  }

  /**
   * Redeems or tops up on request, and then clears any stop. An `unattended` request may come from
   * a script, so it clears only the stops that new passes can cure.
   */
  async function registerNow(
    origin: string,
    { unattended, ...request }: RegisterOptions & TopUpOptions,
  ): Promise<Subscription> {
    const subscription = await register(context, origin, request);
    const stopCode = subscription.stop?.code;
    if (stopCode && (!unattended || stopCode === 'no_pass' || stopCode === 'key_mismatch')) {
      await session(subscription.serviceId).clearStop();
      subscription.stop = undefined;
    }
    return describeSubscription(subscription, context.clock.wall());
  }

  return {
    session,

    async lookUp(url) {
      const origin = originOf(context, url);
      const { service } = await withChannel(context, { kind: 'lookup', origin }, (channel) =>
        locate(context, channel, origin, undefined),
      );
      return { ...summarize(service), accountPaths: service.accountPaths ?? [] };
    },

    async subscribe(url, typedCode, { serviceId, acceptMove } = {}) {
      const code = formatCode(parseVoucherCode(typedCode));
      return registerNow(originOf(context, url), { code, serviceId, acceptMove });
    },

    topUp: async (url, { acceptMove, unattended } = {}) =>
      registerNow(originOf(context, url), { acceptMove, unattended }),

    async acceptPlan(serviceId, planId) {
      const [{ site, offers }] = await wallet.readSubscription(serviceId);
      if (!offers.some(({ id }) => id === planId)) throw new AnonPassError('plan_not_offered');
      return registerNow(site, { serviceId, accept: planId });
    },

    keepToppedUp: (hooks = {}) =>
      keepToppedUp(context, ({ site, serviceId }) => register(context, site, { serviceId }), hooks),

    subscriptions: async () =>
      (await wallet.read())?.subscriptions.map((each) =>
        describeSubscription(each, context.clock.wall()),
      ) ?? [],

    setConsent: (serviceId, attributes) =>
      wallet.updateSubscription(serviceId, (subscription) => {
        const names = subscription.plans.flatMap(({ plan }) =>
          plan.attributes.map(({ name }) => name),
        );
        subscription.consent = [...new Set(names)].filter((name) => attributes.includes(name));
      }),

    async setMirror(serviceId, url) {
      if (url !== undefined) {
        // This throws for an insecure address.
        originOf(context, url);
        const copy = await fetchMirror(context, url);
        if (copy.serviceId !== serviceId)
          throw new AnonPassError('mirror_unavailable', 'It is of another service.', {
            params: { reason: 'other_service' },
          });
      }
      await wallet.updateSubscription(serviceId, (subscription) => {
        subscription.mirror = url;
      });
      await session(serviceId).clearStop();
    },

    async unsubscribe(serviceId) {
      await session(serviceId).end();
      // The record of used tokens is needed for a day at most, as no accepted clock error is
      // larger.
      await wallet.remove(serviceId, context.clock.wall() - DAY_MS);
    },

    scan: (serviceId, { lastUnread = false } = {}) => scan(context, serviceId, lastUnread),
    recoveryCode: () => recoveryCode(context),
    recover: (code) => recover(context, code),
  };
}
