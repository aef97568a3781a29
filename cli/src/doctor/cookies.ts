// A cookie that outlasts a visit links it to the next, for any reader whose client wipes nothing.

import { parseSetCookie, type SetCookie } from 'cookie';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { type Finding, fault, findingsOrOk } from './finding.ts';
import type { Reply } from './probe.ts';

const HOUR_SECONDS = 3600;
const REMOVE =
  'Set it only for signed-in accounts, or for an hour at most. Look at analytics, consent and load-balancer settings.';

/** The cookies that a reply sets, except Anon-Pass's own, which cannot link two visits. */
export const siteCookiesOf = ({ headers }: Reply): SetCookie[] =>
  headers
    .getSetCookie()
    .map((line) => parseSetCookie(line))
    .filter(({ name }) => !name.startsWith(COOKIE_NAME));

/** WordPress sets these cookies only when a comment is sent, so the form is all there is to see. */
function checkCommentForm(page: Reply | undefined): Finding | undefined {
  if (!page?.body.includes('name="wp-comment-cookies-consent"')) return undefined;
  return fault(
    'The comment form offers subscribers "Save my name", which puts their name and e-mail address in cookies for a year.',
    "Install this release's WordPress plugin, and purge the page cache.",
  );
}

export function checkCookies(replies: readonly Reply[], subscribersPage?: Reply): Finding[] {
  const lasting = new Map<string, Finding>();
  for (const reply of replies) {
    const { url, headers, receivedAt } = reply;
    // Browsers count Expires from the server's own Date.
    const now = Date.parse(headers.get('date') ?? '') || receivedAt;
    for (const { name, maxAge, expires } of siteCookiesOf(reply)) {
      const seconds = maxAge ?? ((expires?.getTime() ?? now) - now) / 1000;
      // Both headers are rounded to the second, so allow one more.
      if (seconds <= HOUR_SECONDS + 1) continue;
      const hours = Math.ceil(seconds / HOUR_SECONDS);
      const life = hours < 48 ? `${hours} hours` : `${Math.round(hours / 24)} days`;
      const says = `${url.origin} gives anonymous readers the cookie "${name}" for ${life}.`;
      lasting.set(`${url.origin} ${name}`, fault(says, REMOVE));
    }
  }
  return findingsOrOk(
    [...lasting.values(), checkCommentForm(subscribersPage)],
    'No reply set a cookie for over an hour. Cookies that scripts or forms set are not seen.',
  );
}
