// Compares what a live site serves of the in-page client with this release's files.

import { createHash } from 'node:crypto';
import type { Service } from '../../../common/src/directory.ts';
import { IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import { clientFiles } from '../../../gateway-plugin/src/in-page/files.ts';
import { type Finding, fault, orOk } from './finding.ts';
import { onEach, type Probe } from './probe.ts';

const MAX_FILE_BYTES = 2 ** 21;
const MEND =
  'Run the same release here and on the site, and let no proxy or CDN rewrite these files.';

async function checkFiles(probe: Probe, origin: string, hasFrame: boolean): Promise<Finding[]> {
  const wrong: string[] = [];
  for (const { path, integrity } of Object.values(clientFiles())) {
    if (path === IN_PAGE_ROUTES.frame && !hasFrame) continue;
    const { status, body } = await probe.get(new URL(path, origin), { maxBytes: MAX_FILE_BYTES });
    const hash = `sha384-${createHash('sha384').update(body).digest('base64')}`;
    if (status !== 200 || hash !== integrity) wrong.push(path.split('/').at(-1) as string);
  }
  return wrong.length > 0
    ? [fault(`${origin} does not serve this release's ${wrong.join(', ')}.`, MEND)]
    : [];
}

async function checkWalletOrigin(probe: Probe, site: string, wallet: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  const { headers } = await probe.get(new URL(IN_PAGE_ROUTES.frame, site));
  if (headers.get('location') !== wallet + IN_PAGE_ROUTES.frame)
    findings.push(fault(`${site} does not send the wallet's frame to ${wallet}.`, MEND));
  if ((await probe.get(new URL(wallet))).status !== 404) {
    const next =
      'Send all of that origin to Anon-Pass, with its Host header, and mount Anon-Pass first.';
    findings.push(fault(`${wallet} serves other pages, whose scripts can read wallets.`, next));
  }
  return findings;
}

export async function checkInPage(
  probe: Probe,
  { inPage }: Service,
  site: string,
): Promise<Finding[]> {
  if (!inPage) return [];
  const wallet = inPage.origin ?? site;
  const findings = await onEach(new Set([site, wallet]), async (origin) => [
    ...(await checkFiles(probe, origin, origin === wallet)),
    ...(origin === site ? [] : await checkWalletOrigin(probe, site, wallet)),
  ]);
  const where = inPage.origin
    ? ''
    : " The wallet has no origin of its own, so the site's scripts can read it.";
  return orOk(findings, `The in-page client is this release's.${where}`);
}
