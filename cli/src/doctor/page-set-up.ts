// Checks that a site's own pages and headers let the in-page client work. That client is a script
// which logs readers in, and keeps their wallet in an iframe at the origin `wallet`. A check that
// finds nothing wrong returns a falsy value.

import type { Service } from '../../../common/src/directory.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import { clientFiles } from '../../../gateway-plugin/src/in-page/files.ts';
import { allowsFrame, allowsScript, isSandboxed, policiesOf } from './csp.ts';
import { type Finding, fault, findingsOrOk, warn } from './finding.ts';
import { attribute, elementsIn, isHtml, urlsOnOrigins } from './html.ts';
import { loginChallengeOf, type Probe, type Reply } from './probe.ts';
import { loadPage, type Visit } from './visit.ts';

const MAX_SCRIPTS_READ = 8;
const TAG = `<script src="${IN_PAGE_ROUTES.script}" async data-cfasync="false"></script>`;

function checkScript(page: Reply): Finding | false {
  const { url } = page;
  // The gateway's own paywall names the script by the path that has its hash.
  const paths = [IN_PAGE_ROUTES.script, clientFiles().client?.path ?? IN_PAGE_ROUTES.script];
  const tag = elementsIn(page, 'script').find((each) =>
    paths.some((path) => attribute(each, 'src')?.includes(path)),
  );
  if (!tag) {
    return fault(
      `${url} does not load the in-page client, so it never opens for its readers.`,
      `Add ${TAG} to every page, and let no optimizer merge or delay it.`,
    );
  }
  const type = attribute(tag, 'type');
  if (type && !/^(?:module|(?:text|application)\/javascript)$/i.test(type)) {
    return fault(
      `An optimizer, such as Rocket Loader, gave the client's tag the type "${type}".`,
      `Exempt the tag from it. For Rocket Loader, write ${TAG}.`,
    );
  }
  const allowedBy = { nonce: attribute(tag, 'nonce'), integrity: attribute(tag, 'integrity') };
  return (
    !policiesOf(page).every((policy) =>
      allowsScript(policy, new URL(attribute(tag, 'src') as string, url), url, allowedBy),
    ) &&
    fault(
      "The page's Content-Security-Policy blocks the in-page client's script.",
      "Add 'self' to script-src. With 'strict-dynamic', give the tag the page's nonce.",
    )
  );
}

function checkFrame(page: Reply, wallet: string): Finding | false {
  const policies = policiesOf(page);
  if (policies.some(isSandboxed)) {
    return fault(
      "The page's Content-Security-Policy puts it in a sandbox, where the wallet cannot work.",
      'Remove the sandbox directive.',
    );
  }
  // The frame is asked for on the site's origin, which redirects to the wallet's.
  const blocked = [...new Set([page.url.origin, wallet])].filter(
    (origin) =>
      !policies.every((policy) =>
        allowsFrame(policy, new URL(IN_PAGE_ROUTES.frame, origin), page.url),
      ),
  );
  return (
    blocked.length > 0 &&
    fault(
      "The page's Content-Security-Policy blocks the wallet's frame.",
      `Add ${blocked.join(' and ')} to frame-src.`,
    )
  );
}

/** A page with Cross-Origin-Embedder-Policy can embed only frames that opt in. */
async function checkEmbedding(probe: Probe, page: Reply, wallet: string): Promise<Finding | false> {
  const hasEmbedderPolicy = ({ headers }: Reply) =>
    /require-corp|credentialless/.test(headers.get('cross-origin-embedder-policy') ?? '');
  if (!hasEmbedderPolicy(page)) return false;
  const frame = await probe.request(new URL(IN_PAGE_ROUTES.frame, wallet));
  const allowsOtherOrigins = /^(?:same-site|cross-origin)$/.test(
    frame.headers.get('cross-origin-resource-policy') ?? '',
  );
  return (
    !(hasEmbedderPolicy(frame) && (allowsOtherOrigins || wallet === page.url.origin)) &&
    fault(
      "The page's Cross-Origin-Embedder-Policy blocks the wallet's frame.",
      `Let no proxy add, change or remove a Cross-Origin header below ${ROUTES.directory}.`,
    )
  );
}

function checkStorage(replies: readonly Reply[], wallet: string): Finding | undefined {
  const erasing = replies.find(
    ({ url, headers }) =>
      url.origin === wallet && /"(?:storage|\*)"/.test(headers.get('clear-site-data') ?? ''),
  );
  return (
    erasing &&
    fault(
      `${erasing.url} sends Clear-Site-Data, which erases readers' wallets.`,
      'Leave "storage" and "*" out of that header, and give the wallet an origin of its own.',
    )
  );
}

/** Warns of a service worker that may intercept requests and never mentions Anon-Pass. */
async function checkServiceWorker(probe: Probe, page: Reply): Promise<Finding | undefined> {
  const onSite = (written: Iterable<string | undefined>) =>
    urlsOnOrigins([page.url.origin], page.url, written);
  const scripts = onSite(elementsIn(page, 'script').map((script) => attribute(script, 'src')))
    .filter(({ pathname }) => !pathname.startsWith(ROUTES.directory))
    .slice(0, MAX_SCRIPTS_READ);
  const sources = [page, ...(await Promise.all(scripts.map((url) => loadPage(probe, url))))];
  const [worker] = onSite(
    sources.map(({ body }) => /serviceWorker\s*\.register\(\s*["'`]([^"'`]+)/.exec(`${body}`)?.[1]),
  );
  if (!worker) return undefined;
  const code = `${(await loadPage(probe, worker)).body}`;
  if (!/fetch|import/.test(code) || code.includes('anonpass')) return undefined;
  return warn(
    `The service worker ${worker} makes no exception for Anon-Pass. If it answers from its cache first, subscribers stay on the teaser.`,
    `Have it leave ${ROUTES.directory}/ and navigations to paid pages to the network.`,
  );
}

async function checkLogo(probe: Probe, { url }: Reply, logo?: string): Promise<Finding | false> {
  const [address] = urlsOnOrigins([url.origin], url, [logo]);
  const status = address && (await probe.request(address)).status;
  return (
    status !== undefined &&
    status >= 400 &&
    fault(
      `The logo ${address} answers a stranger ${status}.`,
      'Make that path open, or change "branding" in the config.',
    )
  );
}

function checkScheme({ protocol }: URL): Finding | false {
  return (
    protocol === 'http:' &&
    warn(
      "Safari drops the session's cookie on an http address.",
      'Use HTTPS before you try it there.',
    )
  );
}

/** `stranger` is the paid page as it was served to a visitor with no session. */
export async function checkPageSetUp(
  probe: Probe,
  { inPage, branding }: Service,
  { stranger }: Visit,
): Promise<Finding[]> {
  if (!inPage || !stranger || !isHtml(stranger) || !loginChallengeOf(stranger)) return [];
  const wallet = inPage.origin ?? stranger.url.origin;
  return findingsOrOk(
    [
      checkScript(stranger),
      checkFrame(stranger, wallet),
      await checkEmbedding(probe, stranger, wallet),
      checkStorage(probe.replies, wallet),
      await checkServiceWorker(probe, stranger),
      await checkLogo(probe, stranger, branding?.logo),
      checkScheme(stranger.url),
    ],
    "The page loads the in-page client, and its headers allow the wallet's frame.",
  );
}
