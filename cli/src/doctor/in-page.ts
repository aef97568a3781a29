// Checks how a site serves the in-page client, the script that lets readers log in with nothing
// installed. It keeps the wallet in an iframe, ideally on an origin of its own (`wallet`).

import { createHash } from 'node:crypto';
import type { Service } from '../../../common/src/directory.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { CHALLENGE_TIMING, IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import { clientFiles } from '../../../gateway-plugin/src/in-page/files.ts';
import { type Finding, fault, findingsOrOk, warn } from './finding.ts';
import { checkEach, loginChallengeOf, type Probe, type Reply } from './probe.ts';

const MAX_FILE_BYTES = 2 ** 21;
const FIX_FILES =
  'Run the same release here and on the site, and let no proxy or CDN rewrite these files.';

/** Anon-Pass serves the frame only to requests that name the wallet's host. */
const hostHeaderFault = (wallet: string, status: number): Finding =>
  fault(
    `The wallet's frame at ${wallet} answers ${status}, as Anon-Pass is not told that host's name.`,
    `Have the proxy pass Host on for every path, also below ${ROUTES.directory}. In nginx: "proxy_set_header Host $http_host;" in each location.`,
  );

/** Compares each of the client's files at `origin` with this release's hash. */
async function checkFiles(probe: Probe, origin: string, wallet?: string): Promise<Finding[]> {
  const isWallet = origin === wallet;
  const findings: Finding[] = [];
  const wrongFiles: string[] = [];
  for (const { path, integrity } of Object.values(clientFiles())) {
    const isFrame = path === IN_PAGE_ROUTES.frame;
    // The site's own origin only redirects the frame to the wallet's.
    if (isFrame && wallet && !isWallet) continue;
    const { status, headers, body } = await probe.request(new URL(path, origin), {
      maxBytes: MAX_FILE_BYTES,
    });
    const hash = `sha384-${createHash('sha384').update(body).digest('base64')}`;
    if (isFrame && isWallet && status !== 200 && status < 500)
      findings.push(hostHeaderFault(origin, status));
    else if (status !== 200 || hash !== integrity)
      wrongFiles.push(path.split('/').at(-1) as string);
    else if (isFrame) findings.push(...checkFramePolicy(origin, headers));
  }
  const says = `${origin} does not serve this release's ${wrongFiles.join(', ')}.`;
  return wrongFiles.length > 0 ? [fault(says, FIX_FILES), ...findings] : findings;
}

function checkFramePolicy(origin: string, headers: Reply['headers']): Finding[] {
  const policy = headers.get('content-security-policy') ?? '';
  // The frame's own policy allows WebAssembly. A comma means that a proxy added a second policy,
  // which the browser would enforce too.
  if (policy.includes("'wasm-unsafe-eval'") && !policy.includes(',')) return [];
  const next = `Let no proxy add or remove a Content-Security-Policy below ${ROUTES.directory}.`;
  return [fault(`The wallet's frame at ${origin} does not have just its own policy.`, next)];
}

/** A script cannot read its page's other headers, so it learns of a paywall from Server-Timing. */
function checkServerTiming({ url, headers }: Reply): Finding[] {
  const isRefusedPage =
    loginChallengeOf({ headers }) && headers.get('content-type')?.includes('html');
  if (!isRefusedPage || headers.get('server-timing')?.includes(`${CHALLENGE_TIMING};`)) return [];
  const next = "Let the gateway's Server-Timing header through.";
  return [fault(`The in-page client cannot tell that a login would open ${url}.`, next)];
}

async function checkRedirect(probe: Probe, site: string, wallet: string): Promise<Finding[]> {
  const { headers } = await probe.request(new URL(IN_PAGE_ROUTES.frame, site));
  if (headers.get('location')?.split('?')[0] === wallet + IN_PAGE_ROUTES.frame) return [];
  return [fault(`${site} does not send the wallet's frame to ${wallet}.`, FIX_FILES)];
}

async function checkWalletServesNothingElse(probe: Probe, wallet: string): Promise<Finding[]> {
  if ((await probe.request(new URL(wallet))).status === 404) return [];
  const next =
    'Send all of that origin to Anon-Pass, with its Host header, and mount Anon-Pass first.';
  return [fault(`${wallet} serves other pages, whose scripts can read wallets.`, next)];
}

export async function checkInPage(probe: Probe, { inPage, origins }: Service): Promise<Finding[]> {
  if (!inPage) return [];
  const timings = probe.replies.flatMap(checkServerTiming);
  const wallet = inPage.origin;
  const findings = await checkEach(wallet ? [...origins, wallet] : origins, async (origin) => {
    const files = await checkFiles(probe, origin, wallet);
    if (!wallet) return files;
    const separation =
      origin === wallet
        ? checkWalletServesNothingElse(probe, wallet)
        : checkRedirect(probe, origin, wallet);
    return [...files, ...(await separation)];
  });
  return findingsOrOk([...findings, ...timings], "The in-page client is this release's.");
}

export function checkWalletOrigin({
  inPage,
  origins,
}: Pick<Service, 'inPage' | 'origins'>): Finding[] {
  const site = origins.find((origin) => origin.startsWith('https:'));
  if (!inPage || inPage.origin || !site) return [];
  const suggested = `https://wallet.${new URL(site).host.replace(/^www\./, '')}`;
  return [
    warn(
      "The wallet has no origin of its own, so any script on the site, such as an advertisement, can steal a reader's subscription.",
      `To move: first ask readers to save their recovery codes, as wallets stay where they were made. Then point a new name at Anon-Pass, set "inPage": { "origin": "${suggested}" } in the config, and restart. Readers restore with the code, which uses no seat.`,
    ),
  ];
}
