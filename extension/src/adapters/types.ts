import type { Channel, ChannelPurpose } from '../../../agent/src/types.ts';
import type { OwnCode } from '../model.ts';
import type {
  BrowserSnapshot,
  Event,
  FoundTab,
  Navigation,
  NavigationDecision,
  WipeRequest,
} from '../policy/events.ts';
import type { Site, State } from '../policy/state.ts';

/** The running policy, which decides on logins and wipes, as the browser's listeners reach it. */
export interface Policy {
  /** Nothing else here may be used before this. */
  readonly ready: Promise<void>;
  state(): State;
  siteAt(url: string | undefined): Site | undefined;
  /** Resolves once the event's effects have begun. */
  dispatch(event: Event): Promise<void>;
  /** Resolves once the policy has decided whether the page may load, which can take seconds. */
  ask(serviceId: string, navigation: Omit<Navigation, 'id'>): Promise<NavigationDecision>;
}

/** What Chromium and Firefox do by different means. */
export interface BrowserAdapter {
  /** A stopped worker is woken only for listeners that it adds at once. */
  listen(policy: Policy): void;
  /** Clears away what an earlier worker left behind. */
  start(): Promise<void>;
  /** Checks the pages that loaded, or were blocked, before the worker was listening. */
  retryMissedTabs(policy: Policy, found: readonly FoundTab[]): void;
  /** Names a setting of the browser under which no site can work. */
  check(): Promise<OwnCode | undefined>;
  openChannel(purpose: ChannelPurpose): Channel;
  /** Applies the proxy and the policy's barriers. Gives, by service id, why a site must stay closed. */
  enforce(state: State, browserState: BrowserSnapshot): Promise<ReadonlyMap<string, OwnCode>>;
  wipe(request: WipeRequest): Promise<void>;
  readonly containers?: {
    /** Undefined while containers are switched off. */
    list(): Promise<string[] | undefined>;
    create(origin: string): Promise<string>;
    remove(store: string): Promise<void>;
  };
  /** The id of the private windows' cookie store. */
  readonly privateStore: string;
}
