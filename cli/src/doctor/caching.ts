// No cache may give a stranger (a visitor with no session) a subscriber's page, or the reverse. A
// teaser is the shortened page that a stranger gets with status 200.

import { COOKIE_NAME } from '../../../common/src/http.ts';
import { variesByCookie, whyCacheable } from './cache-rules.ts';
import { type Finding, fault, findingsOrOk } from './finding.ts';
import { isSuccess, loginChallengeOf, type Reply } from './probe.ts';
import type { SubscribersVisit, Visit } from './visit.ts';

const FIX_CACHE_RULES = `Remove the proxy or CDN rule that changes or ignores Cache-Control or Vary, or bypass the cache for requests with the ${COOKIE_NAME} cookie. Then purge it.`;

function checkStranger(reply: Reply): Finding[] {
  const cacheableBy = whyCacheable(reply);
  const isTeaser = isSuccess(reply);
  const says = isTeaser
    ? `A cache may give subscribers the teaser: it has ${cacheableBy}, and no Vary: Cookie.`
    : `A cache may keep the ${reply.status}: it has ${cacheableBy}.`;
  const isSafe = !cacheableBy || (isTeaser && variesByCookie(reply));
  return findingsOrOk(
    [!isSafe && fault(says, FIX_CACHE_RULES)],
    "The stranger's reply has safe caching headers.",
  );
}

function checkSubscriber({
  subscriberReplies: [paid],
  strangerAfter,
}: SubscribersVisit): Finding[] {
  // If the subscriber was refused, the `paywall` check reports why.
  if (loginChallengeOf(paid) || !isSuccess(paid)) return [];
  const cacheableBy = whyCacheable(paid);
  const isLeaked = isSuccess(strangerAfter) && !loginChallengeOf(strangerAfter);
  return findingsOrOk(
    [
      cacheableBy
        ? fault(`A cache may keep the subscriber's reply: it has ${cacheableBy}.`, FIX_CACHE_RULES)
        : undefined,
      isLeaked && fault("A stranger then got the subscriber's reply.", FIX_CACHE_RULES),
    ],
    "The subscriber's reply is private, and the next stranger did not get it.",
  );
}

export function checkCaching({ stranger, subscriber }: Visit): Finding[] {
  return [
    ...(stranger && loginChallengeOf(stranger) ? checkStranger(stranger) : []),
    ...(subscriber ? checkSubscriber(subscriber) : []),
  ];
}
