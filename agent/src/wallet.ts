// The stored wallet: a seed, the subscriptions, and the time spans whose tokens were shown. A pass
// has one token for each epoch (a fixed span of time), and showing one twice would link two
// sessions.

import { AnonPassError } from '../../common/src/errors.ts';
import { toBase64url } from '../../common/src/schemas.ts';
import { SALT_BYTES, SEED_BYTES, saltName, tokensName } from './seeds.ts';
import type { AgentOptions } from './types.ts';
import {
  parseWallet,
  type Span,
  type StoredSubscription,
  serializeWallet,
  WALLET_FORMAT,
  WALLET_VERSION,
  type WalletData,
} from './wallet-format.ts';

/** Enough ranges to keep the real past apart from a few sessions under a clock that ran ahead. */
const MAX_SPANS = 4;

/** Keeps no copy in memory, because other processes or tabs may share the storage. */
export class Wallet {
  constructor(private readonly options: Pick<AgentOptions, 'storage' | 'random'>) {}

  async read(): Promise<WalletData | undefined> {
    const text = await this.options.storage.read();
    return text === undefined ? undefined : parseWallet(text);
  }

  /** Makes the wallet if there is none. If `change` throws, nothing is stored. */
  async update<Result>(change: (wallet: WalletData) => Result): Promise<Result> {
    let result!: Result;
    await this.options.storage.update((text) => {
      const wallet = text === undefined ? this.create() : parseWallet(text);
      result = change(wallet);
      return serializeWallet(wallet);
    });
    return result;
  }

  async readSubscription(serviceId: string): Promise<[StoredSubscription, WalletData]> {
    const wallet = await this.read();
    if (!wallet) throw new AnonPassError('not_subscribed');
    return [subscriptionIn(wallet, serviceId), wallet];
  }

  updateSubscription<Result>(
    serviceId: string,
    change: (subscription: StoredSubscription, wallet: WalletData) => Result,
  ): Promise<Result> {
    return this.update((wallet) => change(subscriptionIn(wallet, serviceId), wallet));
  }

  /**
   * Removes a subscription and changes its seed, so that the next purchase cannot be linked to it.
   * A removed subscription's record of shown tokens is kept, as a backup could bring it back. Each
   * removal deletes those of such records that end before `forgetShownBefore`.
   */
  remove(serviceId: string, forgetShownBefore: number): Promise<void> {
    return this.update((wallet) => {
      const others = wallet.subscriptions.filter((each) => each.serviceId !== serviceId);
      if (others.length === wallet.subscriptions.length) return;
      wallet.subscriptions = others;
      const inUse = others.map((each) => tokensName(wallet, each.serviceId));
      const worthKeeping = ([name, spans]: [string, Span[]]): boolean =>
        inUse.includes(name) || spans.some(([, until]) => until >= forgetShownBefore);
      wallet.shown = Object.fromEntries(Object.entries(wallet.shown).filter(worthKeeping));
      // An empty wallet gets a whole new seed. Otherwise a salt changes the seed for this service
      // only.
      if (others.length === 0) Object.assign(wallet, { ...this.create(), shown: wallet.shown });
      else wallet.salts[saltName(wallet, serviceId)] = toBase64url(this.options.random(SALT_BYTES));
    });
  }

  private create(): WalletData {
    const seed = toBase64url(this.options.random(SEED_BYTES));
    return {
      format: WALLET_FORMAT,
      version: WALLET_VERSION,
      seed,
      salts: {},
      subscriptions: [],
      shown: {},
    };
  }
}

function subscriptionIn(wallet: WalletData, serviceId: string): StoredSubscription {
  const subscription = wallet.subscriptions.find((each) => each.serviceId === serviceId);
  if (!subscription) throw new AnonPassError('not_subscribed');
  return subscription;
}

function spansOf(wallet: WalletData, serviceId: string): Span[] {
  return wallet.shown[tokensName(wallet, serviceId)] ?? [];
}

/**
 * The end of the last span whose tokens were shown, or 0. Spans that begin at `horizon` or later
 * are ignored, as they come from a clock that was ahead.
 */
export function shownUntil(wallet: WalletData, serviceId: string, horizon: number): number {
  return spansOf(wallet, serviceId).findLast(([from]) => from < horizon)?.[1] ?? 0;
}

export function markShown(
  wallet: WalletData,
  serviceId: string,
  from: number,
  until: number,
): void {
  addSpans(wallet, tokensName(wallet, serviceId), [[from, until]]);
}

/**
 * Adds spans whose tokens were shown, and joins those that touch. Beyond `MAX_SPANS` the oldest are
 * merged into one that starts at 0, so that the wallet keeps no history of visits.
 */
export function addSpans(wallet: WalletData, name: string, added: readonly Span[]): void {
  const spans: Span[] = [];
  for (const [from, until] of [...(wallet.shown[name] ?? []), ...added].sort(([a], [b]) => a - b)) {
    const last = spans.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], until);
    else spans.push([from, until]);
  }
  wallet.shown[name] = spans
    .slice(-MAX_SPANS)
    .map(([from, until], i) => [i === 0 && spans.length > MAX_SPANS ? 0 : from, until]);
}
