import { isVoucherPath } from '../../common/src/typed-codes.ts';

/** The origin of an http(s) address. Undefined for any other address, and for a missing one. */
export function originOf(url: string | undefined): string | undefined {
  const parsed = URL.parse(url ?? '');
  return parsed && /^https?:$/.test(parsed.protocol) ? parsed.origin : undefined;
}

export function withoutFragment(url: string): string {
  return url.split('#')[0] as string;
}

/** What a site covers. Each entry is a registrable domain with all of its hosts, or one origin. */
export type Scope = readonly string[];

export const isDomain = (entry: string): boolean => !entry.includes('://');

export function isInScope(scope: Scope, url: string | undefined): boolean {
  const origin = originOf(url);
  if (!origin) return false;
  const host = `.${new URL(origin).hostname}`;
  return scope.some((entry) => (isDomain(entry) ? host.endsWith(`.${entry}`) : entry === origin));
}

/** Browser match patterns for the addresses' hosts, with no port, as cookies ignore ports. */
export function patternsFor(urls: readonly string[]): string[] {
  const patterns = urls.map((url) => new URL(url)).map((u) => `${u.protocol}//${u.hostname}/*`);
  return [...new Set(patterns)];
}

/** Browser match patterns that cover a scope. */
export function scopePatterns(scope: Scope): string[] {
  const domains = scope
    .filter(isDomain)
    .flatMap((each) => [`https://*.${each}/*`, `http://*.${each}/*`]);
  return [...new Set([...domains, ...patternsFor(scope.filter((each) => !isDomain(each)))])];
}

/** Only the path counts, since a mailing service may have added a query to the link. */
export function isVoucherLink(url: string | undefined): url is string {
  return originOf(url) !== undefined && isVoucherPath(new URL(url as string).pathname);
}

/**
 * A page of the extension that stands in for the site's page at `url`. `gate` shows what the page
 * waits for, `parked` keeps an address that was not loaded, and `subscribe` redeems a voucher.
 */
export type OwnPage = { readonly url: string } & (
  | { readonly name: 'gate'; readonly login: boolean }
  /** With `fromOldTab`, the tab was open before the extension could see who opened it. */
  | { readonly name: 'parked'; readonly fromOldTab?: boolean }
  | { readonly name: 'subscribe' }
);

/**
 * Starts the address to which a page that must wait is redirected. A redirect rule cannot
 * percent-encode, so everything after this prefix is the page's own URL.
 */
export const HELD_PREFIX = 'gate.html?held=';

/** The page's address, relative to the extension's root. */
export function ownPagePath(page: OwnPage): string {
  // A voucher link goes in the fragment, so that the page can drop it from the history.
  if (page.name === 'subscribe') return `subscribe.html#${page.url}`;
  const query = new URLSearchParams({ url: page.url });
  if (page.name === 'gate' && page.login) query.set('login', '');
  if (page.name === 'parked' && page.fromOldTab) query.set('old', '');
  return `${page.name}.html?${query}`;
}

/** Parses the address of our gate page or placeholder, to find the site's page that it replaces. */
export function parseOwnPage(address: string | undefined): OwnPage | undefined {
  const [, path] = /^(?:chrome|moz)-extension:\/\/[^/]+\/(.*)$/s.exec(address ?? '') ?? [];
  if (path?.startsWith(HELD_PREFIX)) {
    return { name: 'gate', url: path.slice(HELD_PREFIX.length), login: false };
  }
  const [, name, search] = /^(gate|parked)\.html(\?[^#]*)/.exec(path ?? '') ?? [];
  const query = new URLSearchParams(search);
  const url = query.get('url');
  if (!url || !originOf(url)) return undefined;
  if (name === 'gate') return { name, url, login: query.has('login') };
  return { name: 'parked', url, fromOldTab: query.has('old') };
}

/** With `restore`, the page fetches an existing subscription instead of redeeming a voucher. */
export function subscribePage(url = '', restore = false): string {
  return ownPagePath({ name: 'subscribe', url }).replace('#', restore ? '?restore#' : '#');
}
