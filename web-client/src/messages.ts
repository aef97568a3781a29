// All that passes between a site's page and the wallet's frame. The page is not trusted: it learns
// only what the gateway tells the site anyway. Browsers may cache the page's side across a release,
// so add to these and change none.

import type { Demand, LiveState } from '../../agent/src/types.ts';
import type { ErrorCode } from '../../common/src/errors.ts';

/** The fragment of the frame's address. */
export type Role = 'keeper' | 'panel' | 'passkey';

/** The frame's name when the page's last frame had a subscription. It is a hint and no more. */
export const EXPECTS_WALLET = 'anonpass-expected';

export type Wanted = Omit<Demand, 'origin'>;
export type Shown = Pick<LiveState, 'plan' | 'disclosed' | 'origins'>;

/** Only a person's own act may disturb another device, and only `takeOver` waits for it to stop. */
export type Intent = 'unasked' | 'asked' | 'takeOver';

export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  /** Trying again shortly may well work. */
  readonly passing?: boolean;
}

export type ToFrame =
  /** Whether anyone is reading or listening. */
  | { readonly type: 'attend'; readonly active: boolean }
  | {
      readonly type: 'open';
      readonly id: number;
      readonly wanted: Wanted;
      readonly intent: Intent;
    }
  | { readonly type: 'voucher'; readonly code: string | undefined; readonly redeem: boolean };

export type ToPage =
  /** Sent again when a subscription comes or goes. */
  | { readonly type: 'ready'; readonly subscribed: boolean }
  | { readonly type: 'opened'; readonly id: number; readonly shown?: Shown; readonly fault?: Fault }
  /** The wallet's script could not be had. */
  | { readonly type: 'unloaded'; readonly text: string }
  | { readonly type: 'waiting'; readonly until: number }
  | { readonly type: 'contested'; readonly fault: Fault }
  | {
      readonly type: 'panel';
      readonly height: number;
      readonly busy: boolean;
      readonly redeemed: boolean;
      readonly subscribed: boolean;
    };

/** The BroadcastChannel on which the panel tells the wallet's other frames of a change. */
export const WALLET_CHANGES = 'anonpass-wallet';
