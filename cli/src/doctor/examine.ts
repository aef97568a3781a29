// Checks a live deployment from outside.

import type { Session } from '../../../agent/src/index.ts';
import type { Service } from '../../../common/src/directory.ts';
import { checkAccounts } from './accounts.ts';
import { checkCaching } from './caching.ts';
import { checkClocks } from './clock.ts';
import { checkCookies } from './cookies.ts';
import { checkDirectory, fetchService } from './directory.ts';
import type { Finding } from './finding.ts';
import { checkInPage, checkWalletOrigin } from './in-page.ts';
import { checkLeaks, type Limits } from './leaks.ts';
import { checkPageSetUp } from './page-set-up.ts';
import { checkPaywall, subscriberGetsMore } from './paywall.ts';
import { CheckAborted, findingsOf, Probe } from './probe.ts';
import { checkTls } from './tls.ts';
import { checkUploads } from './uploads.ts';
import { visitPage } from './visit.ts';

export interface Result extends Finding {
  readonly check: string;
}

/** With a session, it also checks what a subscriber gets. */
export async function examine(url: URL, session?: Session, limits?: Limits): Promise<Result[]> {
  const probe = new Probe();
  let service: Service;
  try {
    service = await fetchService(probe, url.origin);
  } catch (error) {
    if (error instanceof CheckAborted) return [{ check: 'directory', ...error.finding }];
    throw error;
  }
  const visit = await visitPage(probe, service, url, session);
  const paidPage =
    visit.subscriber && subscriberGetsMore(visit.subscriber)
      ? visit.subscriber.subscriberReplies[0]
      : undefined;
  const checks = {
    directory: () => checkDirectory(probe, service, url),
    clock: () => checkClocks(probe, service),
    caching: async () => checkCaching(visit),
    paywall: () => checkPaywall(visit),
    leaks: () => checkLeaks(service, visit, limits),
    accounts: () => checkAccounts(probe, service, visit),
    uploads: () => checkUploads(url),
    tls: () => checkTls(service),
    'in-page': async () => [...(await checkInPage(probe, service)), ...checkWalletOrigin(service)],
    page: () => checkPageSetUp(probe, service, visit),
    // This runs last, because it reads the replies that the other checks got.
    cookies: async () => checkCookies(probe.replies, paidPage),
  };
  // Findings are keyed by their text, or an origin that is down would be reported by every check.
  const results = new Map<string, Result>();
  for (const [check, run] of Object.entries(checks)) {
    for (const finding of await findingsOf(run)) {
      if (!results.has(finding.says)) results.set(finding.says, { check, ...finding });
    }
  }
  return [...results.values()];
}
