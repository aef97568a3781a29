// Checks, as far as an outsider can, that no request carries both a reader's account and their
// anonymous session. An account path is one where readers sign in or pay. The gate (the gateway or
// middleware) must stop an anonymous browser there, and must wipe its cookies before a session.

import { isAccountPath } from '../../../common/src/account-paths.ts';
import type { Service } from '../../../common/src/directory.ts';
import { ROUTES } from '../../../common/src/http.ts';
import {
  ACCOUNT_PAGE,
  GATE_COOKIES,
  IN_PAGE_ROUTES,
  WIPE_REQUIRED_STATUS,
} from '../../../common/src/in-page.ts';
import { siteCookiesOf } from './cookies.ts';
import { type Finding, fault, findingsOrOk } from './finding.ts';
import { attribute, elementsIn, urlsOnOrigins } from './html.ts';
import { checkEach, type Probe, type Reply } from './probe.ts';
import { loadPage, type Visit } from './visit.ts';

const ANONYMOUS_MODE_COOKIE = `${GATE_COOKIES.marker}=1`;
/** A well-formed request for the session cookie, with a secret that belongs to no session. */
const UNKNOWN_SESSION_BODY = `${'A'.repeat(43)} 1`;
const MAX_PROBLEM_BYTES = 4096;
const LIKELY_ACCOUNT_PATH =
  /^(?:\/[\w-]+)?\/(?:wp-login\.php|log-?in|sign-?in|sign-?up|(?:my-)?account|checkout)\/?$/i;
const SAME_RELEASE = `Run this release on the site, and pass every request below ${ROUTES.directory} to it with its cookies and headers.`;

function checkLinks({ origins, accountPaths = [] }: Service, page: Reply): Finding[] {
  const links = elementsIn(page, 'a').map((link) => attribute(link, 'href'));
  return urlsOnOrigins(origins, page.url, links)
    .filter((url) => LIKELY_ACCOUNT_PATH.test(url.pathname) && !isAccountPath(accountPaths, url))
    .map(({ pathname }) =>
      fault(
        `The page links to ${pathname}, which is no account path, so a reader who signs in or pays there names their session.`,
        `Add "${pathname}" to "accountPaths" in the config.`,
      ),
    );
}

async function checkAccountPath(probe: Probe, url: URL): Promise<Finding[]> {
  const { status, headers } = await loadPage(probe, url, ANONYMOUS_MODE_COOKIE);
  if (status === ACCOUNT_PAGE.status && headers.has(ACCOUNT_PAGE.header)) return [];
  return [
    fault(
      `An anonymous browser gets ${status} at ${url}, and not the page "Use my account".`,
      `Send that path through this release's gateway or middleware, with its cookies, and past any cache. Let the proxy pass on a ${ACCOUNT_PAGE.status} unchanged.`,
    ),
  ];
}

/** No session counts on an account path, so one that needs a subscription lets nobody in. */
async function checkAccountPathIsOpen(probe: Probe, url: URL): Promise<Finding[]> {
  const { status, body } = await probe.request(url, { maxBytes: MAX_PROBLEM_BYTES });
  if (status !== 401 || !body.includes('"session_required"')) return [];
  return [
    fault(
      `The account path ${url.pathname} asks for a subscription, but no session counts there.`,
      `Remove its guard. In the gateway's config, add { "prefix": "${url.pathname}", "open": true }.`,
    ),
  ];
}

async function checkBetweenSessions(probe: Probe, url: URL): Promise<Finding[]> {
  return siteCookiesOf(await loadPage(probe, url, ANONYMOUS_MODE_COOKIE)).map(({ name }) =>
    fault(
      `An anonymous browser gets the cookie "${name}" between sessions, which can link its visits.`,
      'The gate did not see it. Stop the CDN, load balancer or earlier middleware from setting it.',
    ),
  );
}

/** The site must clear cookies when asked, and give no session to a browser that skipped that. */
async function checkWipe(probe: Probe, site: string, wallet: string): Promise<Finding[]> {
  const post = (route: string, body: string) =>
    probe.request(new URL(route, site), { method: 'POST', headers: { origin: wallet }, body });
  const findings: Finding[] = [];
  const { headers } = await post(IN_PAGE_ROUTES.wipe, 'anonymous');
  if (!headers.get('clear-site-data')?.includes('"cookies"')) {
    findings.push(
      fault(
        `${site} does not wipe cookies between visits: its reply has no Clear-Site-Data.`,
        SAME_RELEASE,
      ),
    );
  }
  const { status } = await post(IN_PAGE_ROUTES.cookie, UNKNOWN_SESSION_BODY);
  if (status !== WIPE_REQUIRED_STATUS) {
    findings.push(
      fault(
        `${site} answers ${status} when a browser that was never wiped asks for a session.`,
        SAME_RELEASE,
      ),
    );
  }
  return findings;
}

/** `stranger` is the paid page as it was served to a visitor with no session. */
export async function checkAccounts(
  probe: Probe,
  service: Service,
  { stranger }: Visit,
): Promise<Finding[]> {
  const { inPage, origins, accountPaths = [] } = service;
  if (!stranger) return [];
  const accountPages = urlsOnOrigins(origins, stranger.url, accountPaths);
  const forEveryClient = [
    ...checkLinks(service, stranger),
    ...(await checkEach(accountPages, (url) => checkAccountPathIsOpen(probe, url))),
  ];
  if (!inPage) return forEveryClient;
  const atAccounts =
    accountPages.length > 0 ? 'It is stopped at account paths.' : 'The site has no account paths.';
  return findingsOrOk(
    [
      ...forEveryClient,
      ...(await checkEach(accountPages, (url) => checkAccountPath(probe, url))),
      ...(await checkEach(origins, (site) => checkWipe(probe, site, inPage.origin ?? site))),
      ...(await checkBetweenSessions(probe, stranger.url)),
    ],
    `An anonymous browser is wiped before a session, and gets no cookie between sessions. ${atAccounts} Logs and scripts are not seen.`,
  );
}
