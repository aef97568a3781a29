// What the policy is told, and what it asks for in return.

import type { Demand } from '../../../agent/src/types.ts';
import type { Challenge } from '../../../common/src/http.ts';
import type { OwnPage } from '../addresses.ts';
import type { Failure, IdentityMode, Level, SessionFacts, Settings, Wait } from '../model.ts';

export interface Tab {
  readonly id: number;
  /** Absent where the browser hides it from us. */
  readonly url?: string;
  readonly isPrivate: boolean;
  /** Firefox's cookie store. */
  readonly store?: string;
  readonly active: boolean;
  /** In front of a person who is at the device. */
  readonly watched: boolean;
  readonly audible: boolean;
  readonly loading: boolean;
}

export interface WalletFacts {
  /** The services whose hosts the extension may not reach. */
  readonly lacksAccess: readonly string[];
  /**
   * By service id: the attributes that a session shows from its start, as the person agreed. Only
   * subscriptions with exactly one plan are listed.
   */
  readonly consent: Readonly<Record<string, string[] | undefined>>;
}

/** The browser as it is at the moment of an event, so that no lost event can mislead the policy. */
export interface BrowserSnapshot extends WalletFacts {
  /** Unix milliseconds by the device's clock, as is every time in the policy. */
  readonly now: number;
  readonly tabs: readonly Tab[];
  /** Whether each identity has a container, as in Firefox, or all share one profile. */
  readonly hasContainers: boolean;
  /** The containers that exist, if the browser can say. */
  readonly containers?: readonly string[];
  readonly privateAllowed: boolean;
  /** By service id. `loading` is a page or a download, and not a long poll or a paused player. */
  readonly traffic: Readonly<Record<string, { lastAt: number; loading: boolean } | undefined>>;
}

/** A tab's request for a page. It is held until a `release` effect with the same id. */
export interface Navigation {
  readonly id: string;
  readonly tabId: number;
  readonly url: string;
  readonly method: string;
  /** Set when our gate page asks. That page polls, so it is answered at once and never held. */
  readonly gate?: { readonly login: 'required' | 'wanted' | 'skipped' };
  /** The request may come from the Back or Forward button. */
  readonly back: boolean;
  /** One of the site's own pages started the request, perhaps with nobody at the device. */
  readonly bySite: boolean;
  /** The tab has no history to lose. */
  readonly emptyTab: boolean;
}

export type NavigationDecision =
  | { readonly kind: 'proceed' | 'stop' }
  | { readonly kind: 'show'; readonly page: OwnPage }
  /** Only for the gate page. */
  | { readonly kind: 'wait'; readonly reason: Wait };

/** A site's tab that was already open when the worker started, and the state of its page. */
export interface FoundTab {
  readonly id: number;
  readonly url: string;
  /** An `escaped` page is the link that started the browser, which no rule was there to stop. */
  readonly page: 'alive' | 'escaped' | 'unloaded';
}

interface Reply {
  readonly tabId: number;
  readonly status: number;
  readonly challenge?: Challenge;
}

/** A choice of the person's that closes the site's pages. */
export type IdentityChange =
  | { type: 'newIdentity'; tabId: number; usingAccount: boolean; url?: string }
  | { type: 'setLevel'; level: Level; tabId: number };

export type SiteEvent = { readonly serviceId: string } & (
  | { type: 'navigation'; navigation: Navigation }
  /** `fromBrowserUi`: no page started the request, as with the address bar or a bookmark. */
  | ({ type: 'pageAnswered'; url: string; method: string; fromBrowserUi?: boolean } & Reply)
  /** A page whose request the browser did not report, as happens while the browser starts. */
  | { type: 'pageMissed'; tabId: number; url: string }
  | ({ type: 'resourcesRefused'; urls: readonly string[] } & Reply)
  /** Also a page that came with no request, from the back-forward cache or a service worker. */
  | { type: 'pageShown'; tabId: number; url: string; back: boolean }
  | { type: 'input'; tabId: number; input: 'seen' | 'touched' | 'typed' | 'named' }
  | { type: 'embeds'; origins: readonly string[] }
  | { type: 'buckets'; origin: string }
  | { type: 'lookedUp'; identity: string; accountPaths?: readonly string[] }
  | { type: 'session'; session: SessionFacts; failure?: Failure }
  | { type: 'loginEnded'; attempt: number; failure?: Failure }
  | { type: 'left'; contactAt: number; readyAt: number }
  | { type: 'wiped'; identity: string; container?: string }
  | { type: 'wipeFailed'; failure: Failure }
  // The rest come from the person.
  | { type: 'retry'; takeOver: boolean }
  | IdentityChange
  | { type: 'answerDrafts'; discard: boolean }
  | { type: 'setMode'; mode: IdentityMode }
  | { type: 'closePrivateTabs' }
  | { type: 'remove' }
);

export type Event =
  | SiteEvent
  /** Time has passed, or tabs or permissions have changed. */
  | { type: 'refresh' }
  | { type: 'workerStarted'; browserStarted: boolean; found: readonly FoundTab[] }
  | { type: 'tabOpened'; tabId: number; openerId: number }
  | { type: 'moreAccess' }
  | { type: 'manage'; serviceId: string; origins: readonly string[]; afterCheckout?: boolean }
  | { type: 'settings'; change: Partial<Settings> };

export interface WipeRequest {
  readonly origins: readonly string[];
  /** Other origins that the identity's pages were seen to use. */
  readonly embeds: readonly string[];
  readonly tooManyEmbeds?: boolean;
  readonly bucketsAt?: readonly string[];
  readonly level: Level;
}

export type Effect =
  | { type: 'release'; id: string; decision: NavigationDecision }
  /** A new tab has no opener, name, history or session storage. */
  | { type: 'openTab'; page: string | OwnPage; beside?: number; store?: string }
  | { type: 'openPrivateTab'; url: string }
  | { type: 'closeTab'; tabId: number }
  | { type: 'reload'; tabId: number }
  | { type: 'retryResources'; tabId: number; urls: readonly string[] }
  | { type: 'unregisterWorkers'; tabId: number }
  | { type: 'removeContainer'; store: string }
  /** Answered by `loginEnded`. */
  | {
      type: 'logIn';
      serviceId: string;
      attempt: number;
      demand: Demand;
      approved: readonly string[];
      takeOver: boolean;
      /** If true, the login fails when another device has a session, and leaves that running. */
      yields: boolean;
    }
  /** Answered by `lookedUp`. */
  | { type: 'lookUp'; serviceId: string; identity: string; origin: string }
  /** Answered by `left`. */
  | { type: 'leave'; serviceId: string; contactAt: number }
  | { type: 'endSession'; serviceId: string; contactAt: number }
  /** Answered by `wiped`, which names the next identity, or by `wipeFailed`. */
  | { type: 'wipe'; serviceId: string; request: WipeRequest; withContainer: boolean };
