// A subscriber must get more than a stranger, who has no session. If not, this names the cause. A
// reply with a login challenge is a refusal or a teaser (a shortened page).

import { COOKIE_NAME, ROUTES } from '../../../common/src/http.ts';
import { GATE_COOKIES } from '../../../common/src/in-page.ts';
import { whyCacheable } from './cache-rules.ts';
import { type Finding, fault, findingsOrOk, quote, skip, warn } from './finding.ts';
import { attribute, elementsIn } from './html.ts';
import { hasExtraMedia, paidTextOf, strangerReadsMore } from './paid-text.ts';
import { isSuccess, isText, loginChallengeOf, type Reply } from './probe.ts';
import type { Loads, SubscribersVisit, Visit } from './visit.ts';

const SAME_SECRET =
  "Give ANONPASS_SITE_SECRET the same value in wp-config.php and in the gateway's environment, and restart the gateway.";

/** What the WordPress plugin says in `Anonpass-Signature-Fault` when it rejects a signature. */
const SIGNATURE_FAULTS = new Map([
  ['other_secret', fault('The site and the gateway have different secrets.', SAME_SECRET)],
  ['no_secret', fault('The site has no secret of 32 characters or more.', SAME_SECRET)],
  ['unsigned', fault('The gateway has no secret, or a proxy drops its signature.', SAME_SECRET)],
  [
    'clock',
    fault("The site's clock is over five minutes from the gateway's.", 'Run NTP on both machines.'),
  ],
]);

const PAGE_CACHE = fault(
  "A page cache gives subscribers the stranger's page.",
  `Have a cache behind the gateway skip requests with the cookie ${GATE_COOKIES.marker}, and one in front of it those with ${COOKIE_NAME}. Then purge it.`,
);
const SESSION_UNKNOWN = fault(
  "A subscriber got the stranger's reply, as the gateway did not get or know the session.",
  `Let the ${COOKIE_NAME} cookie through to the gateway and past any cache, and give replicas one Redis.`,
);
const SITE_REFUSES = fault(
  'The gateway knew the session, but the site still gave the teaser.',
  "Check that the wallet's plan opens this page, and that the site believes the gateway's Anonpass-Plan header.",
);
const sameForBoth = (url: URL): Finding =>
  fault(
    `A stranger gets all that a subscriber gets at ${url}.`,
    'If that is the whole story, have the site cut it for requests with no session, or make its rule not optional. If it is the teaser, have the site give the rest to sessions.',
  );

export function subscriberGetsMore(loads: Loads): boolean {
  const [paid] = loads.subscriberReplies;
  const stranger = loads.strangerBefore;
  if (loginChallengeOf(paid) || !isSuccess(paid)) return false;
  if (!isSuccess(stranger)) return true;
  if (isText(paid)) return paidTextOf(loads).length > 0 || hasExtraMedia(paid, stranger);
  // The body of audio or video is not downloaded, so only the lengths can be compared.
  const size = ({ headers }: Reply) => headers.get('content-length');
  return size(paid) === null || size(paid) !== size(stranger);
}

async function whySubscriberGetsNoMore(visit: SubscribersVisit): Promise<Finding> {
  const [paid] = visit.subscriberReplies;
  const uncached = await visit.loadUncached();
  const signatureFault = SIGNATURE_FAULTS.get(
    uncached.subscriberReplies[0].headers.get('anonpass-signature-fault') ?? '',
  );
  if (signatureFault) return signatureFault;
  if (subscriberGetsMore(uncached)) return PAGE_CACHE;
  if (!loginChallengeOf(paid)) return sameForBoth(paid.url);
  // The gateway makes a teaser private only for a session that it knows.
  return isSuccess(paid) && !whyCacheable(paid) ? SITE_REFUSES : SESSION_UNKNOWN;
}

const linksToSubscribePage = (reply: Reply): boolean =>
  elementsIn(reply, 'a').some((link) => attribute(link, 'href')?.includes(ROUTES.subscribe));

/**
 * Looks for signs that the teaser and the paid text are swapped. One sign alone may be only a long
 * sales pitch, or a link to the reader's own subscription.
 */
function checkReversal(loads: Loads): Finding[] {
  const [paid] = loads.subscriberReplies;
  if (!isSuccess(loads.strangerBefore) || !isText(paid)) return [];
  const signs = [
    strangerReadsMore(loads) && 'a stranger gets more text than a subscriber',
    linksToSubscribePage(paid) &&
      !linksToSubscribePage(loads.strangerBefore) &&
      'only a subscriber is asked to set up a subscription',
  ].filter(Boolean);
  if (signs.length === 0) return [];
  return [
    (signs.length > 1 ? fault : warn)(
      `The teaser and the paid page seem to be swapped: ${signs.join(', and ')}.`,
      'Open the page in a private window. If it is whole, reverse the test in your template, or swap the folders given to --files and --member-files. Then purge caches.',
    ),
  ];
}

export async function checkPaywall({ subscriber, obstacles }: Visit): Promise<Finding[]> {
  if (!subscriber) return obstacles;
  const [paid] = subscriber.subscriberReplies;
  if (!loginChallengeOf(paid) && !isSuccess(paid)) {
    return [skip(`A subscriber gets ${paid.status}.`, 'Name another page.')];
  }
  if (!subscriberGetsMore(subscriber)) return [await whySubscriberGetsNoMore(subscriber)];
  const text = paidTextOf(subscriber);
  const beginning = text.length > 0 ? `, from ${quote(text[0] as string)} on` : '';
  return findingsOrOk(
    checkReversal(subscriber),
    `A subscriber gets what a stranger does not${beginning}.`,
  );
}
