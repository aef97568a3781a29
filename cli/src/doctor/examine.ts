// Checks a live deployment from outside.

import type { Session } from '../../../agent/src/index.ts';
import type { Service } from '../../../common/src/directory.ts';
import { checkCaching } from './caching.ts';
import { checkClocks } from './clock.ts';
import { checkCookies } from './cookies.ts';
import { checkDirectory, fetchService } from './directory.ts';
import type { Finding } from './finding.ts';
import { checkInPage } from './in-page.ts';
import { findingsOf, Probe, Stopped } from './probe.ts';
import { checkTls } from './tls.ts';

export interface Result extends Finding {
  readonly check: string;
}

/** With a session, it also checks what a subscriber gets. */
export async function examine(url: URL, session?: Session): Promise<Result[]> {
  const probe = new Probe();
  let service: Service;
  try {
    service = await fetchService(probe, url.origin);
  } catch (error) {
    if (error instanceof Stopped) return [{ check: 'directory', ...error.finding }];
    throw error;
  }
  const checks = {
    directory: () => checkDirectory(probe, service, url),
    clock: () => checkClocks(probe, service),
    caching: () => checkCaching(probe, service, url, session),
    tls: () => checkTls(service),
    'in-page': () => checkInPage(probe, service),
    // Last, as it reads the replies that the others got.
    cookies: async () => checkCookies(probe.replies),
  };
  // An origin that is down would otherwise be reported by every check.
  const results = new Map<string, Result>();
  for (const [check, run] of Object.entries(checks)) {
    for (const finding of await findingsOf(run)) {
      if (!results.has(finding.says)) results.set(finding.says, { check, ...finding });
    }
  }
  return [...results.values()];
}
