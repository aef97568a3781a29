// Gives session code a narrow view of one subscription, so that a login can't depend on other data
// that the service put in the wallet. It also stores stops: errors after which the agent sends
// nothing more until the person asks.

import { AnonPassError } from '../../common/src/errors.ts';
import type { Context } from './context.ts';
import { PassHolder, plansWithPass } from './passes.ts';
import type { SessionWallet, WalletView } from './session/view.ts';
import { findSlot } from './slots.ts';
import { isStop } from './stop.ts';
import { addUsage, findUsage } from './used-indices.ts';
import { markShown, shownUntil } from './wallet.ts';
import type { SessionRecords, StoredSubscription, WalletData } from './wallet-format.ts';

/** Picks the only fields that session code may write. */
function recordsOf(from: SessionRecords): SessionRecords {
  const { latestTime, clockOffsets, departure, session, visit, stop } = from;
  return { latestTime, clockOffsets, departure, session, visit, stop };
}

function viewOf(subscription: StoredSubscription, wallet: WalletData): WalletView {
  const { serviceId, epochSeconds, periodEpochs, consent, mirror } = subscription;
  return {
    ...{ serviceId, epochSeconds, periodEpochs, consent, mirror },
    ...recordsOf(subscription),
    plansAt: (period) => plansWithPass(subscription, period).map(({ plan }) => plan.id),
    passFor: (plan, period) => findSlot(subscription.passes, { plan, period }),
    approves: (origins) => origins.every((origin) => subscription.origins.includes(origin)),
    shownUntil: (horizon) => shownUntil(wallet, serviceId, horizon),
    markShown: (from, until) => markShown(wallet, serviceId, from, until),
    usageOf: (keyId, name) => findUsage(subscription, keyId, name),
    addUsage: (usage) => addUsage(subscription, usage),
  };
}

export function sessionWallet(context: Context, serviceId: string): SessionWallet {
  /** Stores the error in the wallet if it is a stop, and returns the error to throw. */
  function storeIfStop(view: WalletView, error: AnonPassError): AnonPassError {
    if (!isStop(error)) return error;
    const { code, params, origins, message } = error;
    // End the visit, so that the next login compares the service with the wallet afresh.
    view.visit = undefined;
    // A client that trusts the service has no stops, so it gets the same error as an ordinary one.
    if (context.trustsService)
      return Object.assign(new AnonPassError(code, undefined, { params, origins }), { message });
    view.stop ??= { code, params, origins: origins?.slice() };
    return error;
  }

  return {
    read: async () => viewOf(...(await context.wallet.readSubscription(serviceId))),
    openPasses: () => new PassHolder(context, serviceId),

    async update(change) {
      // The error is thrown only after the write, so that a stop and any other changes are stored.
      const outcome = await context.wallet.updateSubscription(serviceId, (subscription, wallet) => {
        const view = viewOf(subscription, wallet);
        try {
          return { result: change(view) };
        } catch (error) {
          if (!(error instanceof AnonPassError)) throw error;
          return { error: storeIfStop(view, error) };
        } finally {
          Object.assign(subscription, recordsOf(view));
        }
      });
      if (outcome.error) throw outcome.error;
      return outcome.result;
    },
  };
}
