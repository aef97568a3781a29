// What the person can do in the panel.

import { deleteIndexedDbWallet } from '../../../agent/src/indexed-db.ts';
import type { Subscription } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { agent } from './agent.ts';
import { clearCookie } from './cookie.ts';

/** How the seed can be had again. Once this is set the seed may hold a seat, and must not change. */
const BACKUP_KEY = 'anonpass-backup';

export type Backup = 'passkey' | 'code';

export const backup = (): Backup | null => localStorage.getItem(BACKUP_KEY) as Backup | null;

export async function redeem(origin: string, code: string): Promise<void> {
  // Storage that does not work is named here, before a seat is at stake.
  await agent.recoveryCode();
  const before = backup();
  localStorage.setItem(BACKUP_KEY, before ?? 'code');
  await agent.subscribe(origin, code).catch((error: unknown) => {
    const tookNoSeat =
      error instanceof AnonPassError &&
      (error.code.startsWith('voucher_') || error.code === 'no_seats_left');
    if (tookNoSeat && !before) localStorage.removeItem(BACKUP_KEY);
    throw error;
  });
}

/** An earlier try may have taken the seat, and then its seed must stay. */
export async function redeemWithPasskey(
  origin: string,
  code: string,
  recoveryCode: string,
): Promise<void> {
  if (!backup()) await takeSeed(recoveryCode, 'passkey');
  await redeem(origin, code);
}

async function takeSeed(recoveryCode: string, from: Backup): Promise<void> {
  await agent.recover(recoveryCode);
  localStorage.setItem(BACKUP_KEY, from);
}

export async function restore(origin: string, recoveryCode: string, from: Backup): Promise<void> {
  const before = backup();
  const mayHoldSeat = before && (await agent.recoveryCode());
  await takeSeed(recoveryCode, from);
  await agent.topUp(origin).catch(async (error: unknown) => {
    if (mayHoldSeat) await takeSeed(mayHoldSeat, before);
    if (!(error instanceof AnonPassError) || error.code !== 'voucher_unknown') throw error;
    const what = from === 'code' ? 'recovery code' : 'passkey';
    throw new AnonPassError('not_subscribed', `That ${what} has no seat here.`);
  });
}

/** Gives the time at which the new one can begin. */
export async function newIdentity(
  origin: string,
  { serviceId, origins }: Subscription,
): Promise<number> {
  const session = agent.session(serviceId);
  const now = Date.now();
  await session.end(now);
  await clearCookie(origin, origins);
  return session.leave(now);
}

export async function remove(origin: string, { serviceId, origins }: Subscription): Promise<void> {
  await agent.unsubscribe(serviceId);
  localStorage.removeItem(BACKUP_KEY);
  // Offline, the cookie runs out by itself.
  await clearCookie(origin, origins).catch(() => {});
}

export async function discardDamagedWallet(): Promise<void> {
  await deleteIndexedDbWallet();
  localStorage.removeItem(BACKUP_KEY);
}
