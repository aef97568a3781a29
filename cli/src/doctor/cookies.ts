// A cookie that outlasts a visit links it to the next, for any reader whose client wipes nothing.

import { parseSetCookie } from 'cookie';
import { type Finding, fault, orOk } from './finding.ts';
import type { Reply } from './probe.ts';

const HOUR_SECONDS = 3600;
const REMOVE =
  'Set it only for signed-in accounts, or for an hour at most. Look at analytics, consent and load-balancer settings.';

export function checkCookies(replies: readonly Reply[]): Finding[] {
  const lasting = new Map<string, Finding>();
  for (const { url, headers, receivedAt } of replies) {
    // Browsers count Expires from the server's own Date.
    const now = Date.parse(headers.get('date') ?? '') || receivedAt;
    for (const line of headers.getSetCookie()) {
      const { name, maxAge, expires } = parseSetCookie(line);
      const seconds = maxAge ?? ((expires?.getTime() ?? now) - now) / 1000;
      if (seconds <= HOUR_SECONDS + 1) continue;
      const hours = Math.ceil(seconds / HOUR_SECONDS);
      const life = hours < 48 ? `${hours} hours` : `${Math.round(hours / 24)} days`;
      const says = `${url.origin} gives anonymous readers the cookie "${name}" for ${life}.`;
      lasting.set(`${url.origin} ${name}`, fault(says, REMOVE));
    }
  }
  return orOk(
    [...lasting.values()],
    'No reply set a cookie for over an hour. Cookies that scripts set are not seen.',
  );
}
