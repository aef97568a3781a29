// All that passes between a site's page and the wallet's frame. The page is not trusted: it learns
// only what the gateway tells the site anyway. Browsers may cache the page's side across a release,
// so add to these and change none.

import type { Demand, LiveState } from '../../agent/src/types.ts';
import type { Challenge } from '../../common/src/http.ts';

/**
 * The fragment of the frame's address. `keeper` is the hidden frame that keeps a session running,
 * `panel` is the visible one on the voucher page, and `passkey` is a pop-up window.
 */
export type Role = 'keeper' | 'panel' | 'passkey';

/** The frame's name when the page's last frame had a subscription. It is a hint and no more. */
export const EXPECTS_WALLET = 'anonpass-expected';

/** The plans and attributes that a refused request asks for. */
export type Wanted = Omit<Demand, 'origin'>;
/** What the open session has disclosed to the site. */
export type Shown = Pick<LiveState, 'plan' | 'disclosed' | 'origins'>;

/** A page that came as a paywall or a teaser. */
export interface PageRefusal {
  /** Differs for each page that a router shows. */
  readonly id: number;
  readonly status: number;
  readonly challenge: Challenge;
  /** How often the page has been reloaded for it. */
  readonly tries: number;
}

export interface PageFacts {
  /** The page is in view. */
  readonly active: boolean;
  readonly playing?: boolean;
  /** It holds text that a reload would lose. */
  readonly typed?: boolean;
  readonly hasServiceWorker?: boolean;
  readonly refusal?: PageRefusal;
}

/**
 * What wants a session: a script's request (`asked`), a player whose Play was pressed, an image,
 * a player that only preloads (`unasked`), or a person who chose to take it from another device.
 */
export type Intent = 'asked' | 'play' | 'image' | 'unasked' | 'takeOver';

/** What a notice's button can ask of the wallet. */
export type Action =
  | 'retry'
  | 'takeOver'
  | 'topUp'
  | 'checkAgain'
  | 'reload'
  | 'bypassServiceWorker'
  | 'goAnonymous'
  | 'useAccount'
  | 'discardText'
  | 'close';

/** A notice in the reader's language. */
export interface NoticeView {
  /** With `until`, the seconds that are left go in place of `{seconds}`. */
  readonly text: string;
  readonly until?: number;
  readonly choices: readonly { label: string; action?: Action; href?: string }[];
}

export type ToFrame =
  | ({ readonly type: 'attend' } & PageFacts)
  | {
      readonly type: 'open';
      readonly id: number;
      readonly wanted: Wanted;
      readonly intent: Intent;
      /** When the reader last did something on the page. Without it, now. */
      readonly askedAt?: number;
      /** The origins of the images or players that failed. */
      readonly origins?: readonly string[];
    }
  | { readonly type: 'act'; readonly action: Action }
  | { readonly type: 'voucher'; readonly code: string | undefined; readonly redeem: boolean }
  /** The recovery code in a link from the reader's other device. */
  | { readonly type: 'handOver'; readonly recoveryCode: string };

export type ToPage =
  /** The frame's first message, which shows that nothing has blocked it. */
  | { readonly type: 'started' }
  /** Sent again when a subscription comes or goes. */
  | { readonly type: 'ready'; readonly subscribed: boolean }
  | {
      readonly type: 'opened';
      readonly id: number;
      readonly shown?: Shown;
      readonly fault?: { readonly code: string; readonly message: string };
    }
  /** The wallet's script failed to load, or this browser can't run it. */
  | { readonly type: 'unavailable'; readonly cause: 'notLoaded' | 'unsupported' }
  | { readonly type: 'notice'; readonly notice?: NoticeView }
  /** The warning for forms that ask for a name. It is absent while the account is in use. */
  | { readonly type: 'formNote'; readonly text?: string }
  /** With `counts`, the reload counts towards the limit for one refused page. */
  | { readonly type: 'reload'; readonly counts: boolean; readonly bypassServiceWorker?: boolean }
  /** The page belongs to an earlier identity, and must be replaced by a placeholder. */
  | { readonly type: 'leave' }
  /** The session has ended and the other pages have left, so the account page may go on. */
  | { readonly type: 'accountReady' }
  | {
      readonly type: 'panel';
      readonly height: number;
      readonly busy: boolean;
      readonly redeemed: boolean;
      readonly subscribed: boolean;
      /** Something new at the top of the panel has to be seen. */
      readonly reveal?: boolean;
    };

/** Before a recovery code, in the fragment of a link to the voucher page. */
export const HAND_OVER_PREFIX = '#restore=';
