// No cache may give a stranger a subscriber's page, or a subscriber a stranger's.

import type { Session } from '../../../agent/src/index.ts';
import type { Service } from '../../../common/src/directory.ts';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { variesByCookie, whyKept } from './cache-rules.ts';
import { type Finding, fault, orOk, skip } from './finding.ts';
import { challengeOf, findingsOf, type Probe, type Reply } from './probe.ts';

const MAX_REDIRECTS = 5;
const AS_BROWSER = { accept: 'text/html,*/*;q=0.8' };
const OBEY = `Remove the proxy or CDN rule that changes or ignores Cache-Control or Vary, or bypass the cache for requests with the ${COOKIE_NAME} cookie. Then purge it.`;

const isSuccess = ({ status }: Reply) => status >= 200 && status < 300;

async function follow(probe: Probe, { origins }: Service, start: URL): Promise<Reply> {
  let url = start;
  for (let redirects = 0; ; redirects++) {
    const reply = await probe.get(url, { headers: AS_BROWSER });
    const location = reply.headers.get('location');
    if (!location || !URL.canParse(location, url) || redirects === MAX_REDIRECTS) return reply;
    url = new URL(location, url);
    if (!origins.includes(url.origin)) return reply;
  }
}

function checkStranger(reply: Reply): Finding[] {
  const kept = whyKept(reply);
  const isTeaser = isSuccess(reply);
  const says = isTeaser
    ? `A cache may give subscribers the teaser: it has ${kept}, and no Vary: Cookie.`
    : `A cache may keep the ${reply.status}: it has ${kept}.`;
  const isSafe = !kept || (isTeaser && variesByCookie(reply));
  return orOk([!isSafe && fault(says, OBEY)], "The stranger's reply has safe caching headers.");
}

async function checkSubscriber(probe: Probe, url: URL, cookie: string): Promise<Finding[]> {
  const headers = { ...AS_BROWSER, cookie: `${COOKIE_NAME}=${cookie}` };
  const paid = await probe.get(url, { headers });
  if (challengeOf(paid)) {
    const next = `Let the ${COOKIE_NAME} cookie through to the gateway, and give replicas one Redis. ${OBEY}`;
    return [fault("A subscriber got the stranger's reply.", next)];
  }
  if (!isSuccess(paid)) return [skip(`A subscriber gets ${paid.status}.`, 'Name another page.')];
  const kept = whyKept(paid);
  const afterwards = await probe.get(url, { headers: AS_BROWSER });
  const isLeaked = isSuccess(afterwards) && !challengeOf(afterwards);
  return orOk(
    [
      kept ? fault(`A cache may keep the subscriber's reply: it has ${kept}.`, OBEY) : undefined,
      isLeaked && fault("A stranger then got the subscriber's reply.", OBEY),
    ],
    "The subscriber's reply is private, and the next stranger did not get it.",
  );
}

export async function checkCaching(
  probe: Probe,
  service: Service,
  page: URL,
  session?: Session,
): Promise<Finding[]> {
  const reply = await follow(probe, service, page);
  const challenge = challengeOf(reply);
  if (!challenge) {
    const says = `${reply.url} answers a stranger ${reply.status}, and asks for no login.`;
    const isHomePage = page.href === `${page.origin}/`;
    if (isHomePage) return [skip(says, 'Give the address of a paid page.')];
    const next = 'If it is a paid page, guard it, let WWW-Authenticate through, and purge caches.';
    return [fault(says, next)];
  }
  const stranger = checkStranger(reply);
  if (!session) {
    return [...stranger, skip("A subscriber's reply was not seen.", 'Add --wallet FILE.')];
  }
  const { plans, attributes } = challenge;
  const subscriber = await session.open({ origin: reply.url.origin, plans, attributes }).then(
    ({ cookie }) => findingsOf(() => checkSubscriber(probe, reply.url, cookie)),
    ({ message }: Error) => [
      fault(`The wallet could not log in. ${message}`, 'Mend any other fault first.'),
    ],
  );
  return [...stranger, ...subscriber];
}
