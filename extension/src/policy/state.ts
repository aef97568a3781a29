// All that the policy remembers. It is plain data, so it can be stored while the worker sleeps. An
// identity is all that a site can link between two wipes of its data.

import type { Challenge } from '../../../common/src/http.ts';
import type { Scope } from '../addresses.ts';
import { scopeFor } from '../domains.ts';
import {
  DEFAULT_SETTINGS,
  type Failure,
  type IdentityMode,
  type Level,
  type SessionFacts,
  type Settings,
} from '../model.ts';
import type { IdentityChange, Navigation } from './events.ts';

export interface Identity {
  readonly id: string;
  /** Firefox's cookie store for it. */
  readonly container?: string;
  /** The other origins that its pages loaded from. */
  embeds: string[];
  /** Its pages loaded from more hosts of other sites than `embeds` keeps. */
  tooManyEmbeds?: boolean;
  /** Its pages, or an earlier identity's, used more of the site's own hosts than `embeds` keeps. */
  outgrewWipe?: boolean;
  /** The origins that may have storage buckets, whose names outlast Chromium's wipe. */
  bucketsAt?: string[];
  /** A `spent` identity serves the page that it has open, and the next page gets a new one. */
  stage: 'wiping' | 'fresh' | 'used' | 'spent';
  /** A password, e-mail or card field was filled in. */
  named?: boolean;
  /** The previous identity was `named`, so this one is too if the two become linked. */
  followsNamed?: boolean;
}

/** The part of a site that outlives the browser. */
export interface SiteRecord {
  /** Those that the person approved, which a later directory cannot add to. */
  origins: string[];
  mode: IdentityMode;
  level: Level;
  /** The person is using their account, so the identity is a named one and has no session. */
  usingAccount: boolean;
  identity: Identity;
  /** Containers of earlier identities, kept while other sites' tabs are in them. */
  retired: string[];
}

export type Needs = Pick<Challenge, 'plans' | 'attributes'>;

/** A tab's name, history and opener can carry a mark, so each tab serves one identity at most. */
export interface TabRecord {
  readonly identity: string;
  /**
   * A `reader` has shown the site. A `popup` was opened by it, and has not. A `barred` tab is
   * from an identity that the person ended, or from before the subscription.
   */
  role: 'reader' | 'popup' | 'barred';
  /** The site's latest addresses in its history, oldest first and without fragments. */
  pages: string[];
  /** Until when a page that was let in may still be on its way. */
  expectedUntil?: number;
  /** The address that was let in. */
  expectedUrl?: string;
  /** The browser has reported a request of this tab, so its later pages won't be missed. */
  requestSeen?: boolean;
  /** When its page was answered, until that page is shown. */
  answeredAt?: number;
  /** What the person has done to its page. */
  input?: 'touched' | 'typed';
  /** When the person last clicked or pressed a key in its page. */
  pressedAt?: number;
  /** Its page is a paywall or teaser, which a login may open. */
  refusal?: { url: string; notBefore: number; shown?: boolean; explained?: boolean };
  /**
   * The extension is reloading this refused page: to ask again, or to put the gate page in its
   * place. `url` has no fragment.
   */
  reloading?: { url: string; why: 'retry' | 'gate' };
  /** How many times in a row the extension has reloaded its page after a refusal. */
  pageTries: number;
  /** Refused images and players, to be asked for again after a login. */
  resources?: { urls: string[]; tries: number; notBefore: number; pressed?: boolean };
}

/** What lasts as long as an identity, and no longer than the browser runs. */
export interface Visit {
  session: SessionFacts;
  hadSession?: boolean;
  hadPage?: boolean;
  /** The origin at which the latest login looked for the directory. */
  origin?: string;
  /** A login found another device's session, and left it running. */
  passUsedElsewhere?: boolean;
  /** A change that waits for the person to confirm that their typed text may be lost. */
  pendingChange?: IdentityChange;
  /** The latest login, while it is under way. One that `yields` displaces no other device. */
  login?: { attempt: number; since: number; yields: boolean };
  failure?: Failure;
  /** How many logins in a row have failed. */
  failures?: number;
  /** What the site last asked for, or what an early login offered since. */
  needs?: Needs;
  /**
   * The person's latest act on the site, which includes listening. Without a live session, only
   * that allows a login.
   */
  userActionAt: number;
  /** When someone last read, listened or downloaded. */
  activeAt: number;
  /** When the site may last have heard from this identity. */
  contactAt: number;
  /** The site could hear from this identity at the last event, and so perhaps until this one. */
  inContact?: boolean;
  /** The agent was told of this last contact, and answers when a new identity can begin. */
  left?: { contactAt: number; readyAt?: number };
  /** None of the site's pages is open or on its way. */
  away?: boolean;
  /** The site can tie this visit to the one before. */
  resumed: boolean;
  /** From the session's own directory. Kept for longer, they could be one subscriber's tag. */
  origins?: readonly string[];
  /** From the same directory or, in a visit that has had no session, from a look-up. */
  accountPaths?: readonly string[];
  lookUp?: 'running' | 'done';
  /**
   * While the stage is `wiping`. `closing` lists the tabs that were told to close, and `again`
   * means that the running wipe began too early and must be repeated.
   */
  wipe?: { closesTabs: boolean; closing: number[]; running: boolean; again?: boolean };
}

export interface Site extends SiteRecord {
  readonly serviceId: string;
  visit: Visit;
  tabs: Record<number, TabRecord>;
  /** Navigations that wait for a decision. */
  held: (Navigation & { since: number })[];
  /** How many logins there have been, which tells the latest from those before it. */
  attempts: number;
  /** Private windows may hold something of the site until the last of them closes. */
  inPrivate: boolean;
  /** Those of its domains that another subscription has too. */
  sharedDomains: string[];
  /** Retired containers that stay, since Firefox forgets a container's closed tabs with it. */
  reopenable: string[];
  /** It is dropped as soon as it has been wiped. */
  removing?: boolean;
}

export interface State {
  settings: Settings;
  sites: Site[];
  /** When the browser started. */
  startedAt: number;
}

export function emptyState(): State {
  return { settings: { ...DEFAULT_SETTINGS }, sites: [], startedAt: 0 };
}

export function newVisit(): Visit {
  const never = { userActionAt: 0, activeAt: 0, contactAt: 0 };
  return { session: { status: 'idle' }, ...never, resumed: false };
}

export function newSite(serviceId: string, record: SiteRecord): Site {
  const rest = { visit: newVisit(), tabs: {}, held: [], attempts: 0, inPrivate: false };
  return { ...record, serviceId, ...rest, sharedDomains: [], reopenable: [] };
}

/** Whether the site's pages belong in private windows just now. */
export function isStrict({ level, usingAccount }: SiteRecord): boolean {
  return level === 'strict' && !usingAccount;
}

/** The origins in this visit's directory or, until that is read, those the person approved. */
export function originsOf({ origins, visit }: Site): readonly string[] {
  return visit.origins ?? origins;
}

/**
 * The addresses that count as the site: whole domains, where possible. Use this for anything that a
 * page can observe, since a service could give each buyer another list of origins.
 */
export function scopeOf(site: Site): Scope {
  return scopeFor(originsOf(site), site.sharedDomains);
}
