// What the tabs of one browser share, in the wallet origin's localStorage. Each value has a key of
// its own, so that two tabs that write different ones can't undo each other.

import { unlessBlocked } from './dom.ts';
import type { Device } from './policy/state.ts';

export interface StoredDevice extends Device {
  /**
   * The first characters of the secret of the session that the site's cookies belong to. It is
   * empty after those cookies have been cleared.
   */
  readonly identity: string;
  /**
   * How the reader can restore the wallet. It is set before a voucher is redeemed, so an empty
   * value means that this wallet cannot have taken one of an order's seats.
   */
  readonly backup: 'passkey' | 'code' | '';
}

/** Readers' browsers hold data under these keys, so they must not change. */
const KEYS: Record<keyof StoredDevice, string> = {
  usingAccount: 'anonpass-account',
  yielded: 'anonpass-yielded',
  liveUntil: 'anonpass-live-until',
  generation: 'anonpass-generation',
  identity: 'anonpass-identity',
  backup: 'anonpass-backup',
};

/** The BroadcastChannel on which a frame tells the others that the wallet has changed. */
export const WALLET_CHANGES = 'anonpass-wallet';
/** A frame holds this lock, shared, while its page has text that the reader typed. */
export const TYPED_LOCK = 'anonpass-typed';

const read = (name: keyof StoredDevice): string =>
  unlessBlocked(() => localStorage.getItem(KEYS[name])) ?? '';

export function readDevice(): StoredDevice {
  return {
    usingAccount: read('usingAccount') !== '',
    yielded: read('yielded') !== '',
    liveUntil: Number(read('liveUntil')) || 0,
    generation: Number(read('generation')) || 0,
    identity: read('identity'),
    backup: read('backup') as StoredDevice['backup'],
  };
}

export function writeDevice(change: Partial<StoredDevice>): void {
  for (const [name, value] of Object.entries(change)) {
    const key = KEYS[name as keyof StoredDevice];
    if (value) localStorage.setItem(key, String(value));
    else localStorage.removeItem(key);
  }
}

/**
 * Returns a function that takes or releases a shared Web Lock, as a flag that other tabs can see.
 * Unlike a stored value, it stays set while a tab is frozen and clears when the tab closes.
 */
export function sharedLock(name: string): (held: boolean) => void {
  let release: AbortController | undefined;
  return (held) => {
    if (held === Boolean(release)) return;
    release?.abort();
    release = held ? new AbortController() : undefined;
    const signal = release?.signal;
    if (signal)
      navigator.locks.request(name, { mode: 'shared' }, () => untilAborted(signal)).catch(() => {});
  };
}

export function untilAborted(signal: AbortSignal): Promise<unknown> | undefined {
  if (signal.aborted) return undefined;
  return new Promise((aborted) => signal.addEventListener('abort', aborted));
}

export async function isLockHeld(name: string): Promise<boolean> {
  const { held = [] } = await navigator.locks.query();
  return held.some((lock) => lock.name === name);
}
