import { AnonPassError } from '../../common/src/errors.ts';
import { formatCode, parseVoucherCode } from '../../common/src/typed-codes.ts';
import { exportWallet, importWallet, recover, recoveryCode } from './backup.ts';
import type { Context } from './context.ts';
import { locate } from './locate.ts';
import { register } from './registration.ts';
import { fetchMirror, originOf, withChannel } from './requests.ts';
import { scan } from './scan.ts';
import { SessionController } from './session.ts';
import { keepToppedUp, passesEndAt } from './top-up-schedule.ts';
import type { Agent, AgentOptions, ServiceSummary, Session, Subscription } from './types.ts';
import { Wallet } from './wallet.ts';
import type { StoredSubscription } from './wallet-format.ts';

const DAY_MS = 86_400_000;

const contextOf = (options: AgentOptions): Context => ({ ...options, wallet: new Wallet(options) });

export function createAgent(options: AgentOptions): Agent {
  const context = contextOf(options);
  return {
    ...createLightAgent(options),
    exportWallet: (passphrase) => exportWallet(context, passphrase),
    importWallet: (text, passphrase) => importWallet(context, text, passphrase),
  };
}

/** Without export files, so that a bundle can leave out their ciphers. */
export function createLightAgent(
  options: AgentOptions,
): Omit<Agent, 'exportWallet' | 'importWallet'> {
  const context = contextOf(options);
  const { wallet } = context;
  const sessions = new Map<string, Session>();

  function session(serviceId: string): Session {
    const found = sessions.get(serviceId) ?? new SessionController(context, serviceId);
    sessions.set(serviceId, found);
    return found;
  }

  return {
    session,

    async lookUp(url) {
      const origin = originOf(url);
      const { service } = await withChannel(context, { kind: 'lookup', origin }, (channel) =>
        locate(channel, origin, undefined),
      );
      return { ...summarize(service), accountPaths: service.accountPaths ?? [] };
    },

    async subscribe(url, typed, { serviceId } = {}) {
      const code = formatCode(parseVoucherCode(typed));
      return describe(await register(context, originOf(url), { code, serviceId }));
    },

    topUp: async (url) => describe(await register(context, originOf(url), {})),

    async acceptPlan(serviceId, planId) {
      const [{ site, offers }] = await wallet.readSubscription(serviceId);
      if (!offers.some(({ id }) => id === planId)) throw new AnonPassError('plan_not_offered');
      return describe(await register(context, site, { serviceId, accept: planId }));
    },

    keepToppedUp: (hooks = {}) =>
      keepToppedUp(context, ({ site, serviceId }) => register(context, site, { serviceId }), hooks),

    subscriptions: async () => (await wallet.read())?.subscriptions.map(describe) ?? [],

    setConsent: (serviceId, attributes) =>
      wallet.updateSubscription(serviceId, (subscription) => {
        const names = subscription.plans.flatMap(({ plan }) =>
          plan.attributes.map(({ name }) => name),
        );
        subscription.consent = [...new Set(names)].filter((name) => attributes.includes(name));
      }),

    async setMirror(serviceId, url) {
      if (url !== undefined) {
        originOf(url);
        const copy = await fetchMirror(context, url);
        if (copy.serviceId !== serviceId)
          throw new AnonPassError('mirror_unavailable', 'It is of another service.');
      }
      await wallet.updateSubscription(serviceId, (subscription) => {
        subscription.mirror = url;
      });
    },

    async unsubscribe(serviceId) {
      await session(serviceId).end();
      // No clock could still reach what was shown a day ago.
      await wallet.remove(serviceId, options.clock.wall() - DAY_MS);
    },

    scan: (serviceId, { lastUnread = false } = {}) => scan(context, serviceId, lastUnread),
    recoveryCode: () => recoveryCode(context),
    recover: (code) => recover(context, code),
  };
}

function summarize({ serviceId, name, origins, authUrl }: ServiceSummary): ServiceSummary {
  return { serviceId, name, origins, authUrl };
}

function describe(subscription: StoredSubscription): Subscription {
  const { site, plans, offers, passes, consent, mirror } = subscription;
  return {
    ...summarize(subscription),
    site,
    plans: plans.map(({ plan: { id, name }, endsAt }) => {
      const attributes = passes.findLast((pass) => pass.plan === id)?.attributes ?? {};
      return { id, name, endsAt, attributes };
    }),
    offeredPlans: offers,
    passesEndAt: passesEndAt(subscription),
    consent,
    ...(mirror && { mirror }),
  };
}
