// What a person can do in the wallet's panel. Redeeming a voucher gives this wallet one of an
// order's limited seats. The seat is tied to the wallet's seed, which a recovery code or a passkey
// restores.

import { deleteIndexedDbWallet } from '../../../agent/src/indexed-db.ts';
import { memoryStorage } from '../../../agent/src/platform.ts';
import type { Subscription } from '../../../agent/src/types.ts';
import { readDevice, writeDevice } from '../device.ts';
import { agent, agentWith, subscriptionAt } from '../wallet/agent.ts';
import { faultOf, isOrderFault } from '../wallet/faults.ts';
import { switchIdentity } from '../wallet/wipe.ts';

export type Backup = 'passkey' | 'code';

/**
 * Clears the site's cookies, which may name the buyer. A failure is ignored: the subscription is
 * already stored, and the next login clears them if it must.
 */
const beginAnonymously = (origin: string): Promise<unknown> =>
  switchIdentity(origin, 'anonymous').catch(() => {});

export async function redeem(origin: string, code: string): Promise<void> {
  // This throws if storage is broken, before a seat is used up.
  await agent.recoveryCode();
  const { backup } = readDevice();
  // Setting `backup` first records that a seat may be taken, even if the reply is lost. Only a clear
  // refusal undoes that.
  writeDevice({ backup: backup || 'code' });
  await agent.subscribe(origin, code).catch((error: unknown) => {
    const fault = faultOf(error);
    if (isOrderFault(fault) || fault.code === 'voucher_malformed') writeDevice({ backup });
    throw error;
  });
  await beginAnonymously(origin);
}

/**
 * Asks the service whether this wallet has a seat, as an earlier attempt whose reply was lost may
 * have taken one. If so, the seed must not be replaced.
 */
export async function holdsSeat(origin: string): Promise<boolean> {
  if (!readDevice().backup) return false;
  return agent.topUp(origin).then(
    () => true,
    (error: unknown) => (isOrderFault(faultOf(error)) ? false : Promise.reject(error)),
  );
}

export async function adoptSeed(recoveryCode: string, backup: Backup): Promise<void> {
  await agent.recover(recoveryCode);
  writeDevice({ backup });
}

/** Whether restoring from that code would replace a subscription that this wallet holds. */
export async function wouldReplace(origin: string, recoveryCode: string): Promise<boolean> {
  return (
    (await subscriptionAt(origin)) !== undefined && (await agent.recoveryCode()) !== recoveryCode
  );
}

export async function restore(origin: string, recoveryCode: string, from: Backup): Promise<void> {
  // Tried on a wallet that is thrown away, so that a wrong code changes nothing in the real one.
  const trial = agentWith(memoryStorage());
  await trial.recover(recoveryCode);
  await trial.topUp(origin);
  const held = await subscriptionAt(origin);
  // The trial wallet gives the code in its standard spelling.
  const replaces = await wouldReplace(origin, await trial.recoveryCode());
  if (held && replaces) await agent.unsubscribe(held.serviceId);
  if (!held || replaces) await adoptSeed(recoveryCode, from);
  await agent.topUp(origin);
  await beginAnonymously(origin);
}

export async function remove(origin: string, { serviceId }: Subscription): Promise<void> {
  // Leave anonymous mode. If that fails, as when offline, "Use my account" does it later.
  await switchIdentity(origin, 'named').catch(() => {});
  await agent.unsubscribe(serviceId);
  // `yielded` records that another device has the pass, which no longer matters.
  writeDevice({ backup: '', usingAccount: false, yielded: false });
}

export async function discardDamagedWallet(): Promise<void> {
  await deleteIndexedDbWallet();
  writeDevice({ backup: '' });
}
