// What the background keeps, and what it shows to the extension's own pages.

import type { LiveState, Subscription } from '../../agent/src/types.ts';
import type { ErrorCode } from '../../common/src/errors.ts';
import type { Values } from '../../common/src/i18n/catalogue.ts';
import type { Scope } from './addresses.ts';

declare global {
  /** Fixed by the build, which then drops the other browser's code. */
  const FIREFOX: boolean;

  interface Navigator {
    readonly storageBuckets?: { keys(): Promise<string[]>; delete(name: string): Promise<void> };
  }
}

export interface Settings {
  /** A SOCKS5 proxy on this computer. */
  proxyPort: number | null;
  /** The port in the settings' form, also while the proxy is off. */
  savedProxyPort: number;
  uniformBrowser: boolean;
  idleMinutes: number;
}

export const DEFAULT_SETTINGS: Settings = {
  proxyPort: null,
  savedProxyPort: 9050,
  uniformBrowser: false,
  idleMinutes: 15,
};

export const IDENTITY_MODES = ['visit', 'page', 'manual'] as const;
export type IdentityMode = (typeof IDENTITY_MODES)[number];

export const LEVELS = ['everyday', 'strict'] as const;
export type Level = (typeof LEVELS)[number];

/** What can go wrong in the extension itself. Each has its words among the extension's messages. */
export type OwnCode =
  | 'access_needed'
  | 'always_private'
  | 'browser_error'
  | 'containers_off'
  | 'proxy_overruled'
  | 'rules_refused'
  | 'setup_needed'
  | 'site_refuses';

export interface Failure {
  readonly code: ErrorCode | OwnCode;
  readonly params?: Values;
  /** The agent sends nothing more, also after a restart, until the person asks. */
  readonly stopped?: boolean;
  /** With `origins_unapproved`, the service's whole list. */
  readonly origins?: readonly string[];
}

/** The agent's session, without its cookie. */
export type SessionFacts =
  | { readonly status: 'idle' | 'connecting' }
  | { readonly status: 'waiting'; readonly reason: 'new_identity' | 'pass_in_use'; until: number }
  | Omit<LiveState, 'cookie' | 'ending'>;

/** What a page waits for. */
export type Wait =
  | 'wipe'
  | 'login'
  | 'countdown'
  | 'failure'
  /** The person's confirmation, since the publisher marks the path as an account path. */
  | 'account'
  /** With an identity for each page, a page in a background tab opens once that tab is active. */
  | 'background_tab'
  /**
   * The person's confirmation, since the next identity would close a page that they have typed in.
   */
  | 'drafts'
  | 'private_access'
  | 'private_tabs';

type WaitReason = 'new_identity' | 'pass_in_use' | 'upgrade';

export type SessionView =
  | { readonly status: 'idle' | 'connecting' | 'paused' }
  | { readonly status: 'waiting'; readonly reason: WaitReason; readonly until: number }
  | { readonly status: 'live'; readonly plan: string; readonly disclosed: Record<string, string> };

export interface SiteView extends Subscription {
  readonly scope: Scope;
  readonly mode: IdentityMode;
  readonly level: Level;
  readonly session: SessionView;
  readonly failure?: Failure;
  /** The attributes that the site last asked for, or that an early login offered since. */
  readonly asked: readonly string[];
  /** The site can tie this visit to the one before. */
  readonly resumed: boolean;
  /** The site has used more hosts than a wipe can list, so a mark may have outlasted one. */
  readonly outgrewWipe: boolean;
  /** A tab of the site is being closed, and may be asking whether to leave. */
  readonly closingTabs: boolean;
  /** A password, e-mail or card field was filled in under this identity. */
  readonly named: boolean;
  /** Whether the extension may reach the site's whole domains, and not only its listed hosts. */
  readonly domainAccess: boolean;
  /** Whether the optional permissions are granted too. */
  readonly fullAccess: boolean;
  /** What keeps an identity from starting or changing until the person acts. */
  readonly obstacle?: 'private_access' | 'private_tabs' | 'drafts';
  /** How many private tabs show other sites. */
  readonly otherPrivateTabs: number;
}

export interface Overview {
  readonly settings: Settings;
  readonly sites: readonly SiteView[];
  /** Why the wallet cannot be read. */
  readonly failure?: Failure;
}

export type Outcome<Value> = { value: Value } | { failure: Failure };

/** Makes a test for whether a failure has one of these codes. */
const isOneOf =
  (...codes: Failure['code'][]) =>
  (failure: Failure | undefined): boolean =>
    failure !== undefined && codes.includes(failure.code);

export const needsPermission = isOneOf('access_needed', 'setup_needed', 'origins_unapproved');
export const needsPurchase = isOneOf('no_pass', 'plan_required', 'not_subscribed');
/**
 * Whether to show the site's own paywall, which says best how to renew or upgrade. A `stopped`
 * failure needs the extension's page instead, since only a button there allows another login.
 */
export const isExplainedBySite = (failure: Failure): boolean =>
  needsPurchase(failure) && !failure.stopped;
/** The failure concerns what one page demands, so other pages of the site may still work. */
export const isPageFailure = isOneOf('site_refuses', 'consent_required', 'plan_required');

/** The host that was asked has no directory of this service, though another host may. */
export const isDirectoryFailure = isOneOf(
  'not_a_service',
  'origin_not_listed',
  'directory_invalid',
  'network_error',
);

/** Whether a login would only fail again, whatever page it were for. */
export function blocksAllLogins(failure: Failure | undefined): boolean {
  return failure !== undefined && !isPageFailure(failure);
}
