// Tells the gate's own routes from the site's, and named requests from anonymous ones.

import { isAccountPath, MEMBER_PATH } from '../../../common/src/account-paths.ts';
import type { Service } from '../../../common/src/directory.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { Cookies } from './cookies.ts';
import type { GateRequest } from './request.ts';
import type { OfferedSpend } from './spends.ts';

const NO_PATHS: readonly string[] = [];
const PLAIN_REST = /^(?:\/[\w-][\w.-]*)*\/?(?:\?|$)/;

/**
 * - `named` has no session, spend or marker (the cookie of anonymous mode), so it may be known.
 * - `in-page` is an anonymous browser whose cookies the gate manages.
 * - `session` is any other client with a session, such as the extension, which wipes cookies itself.
 * - `spend` carries a proof for this one request in `Authorization`.
 * - `cookieless` is a page's background request with no cookie at all. An anonymous page sends
 *   those between the two steps of a cookie wipe.
 */
type SenderKind = 'named' | 'in-page' | 'session' | 'spend' | 'cookieless';

/**
 * Members' pages are under `/.well-known/anonpass`, but are treated as the site's account pages.
 */
export const isMemberPage = (target: string): boolean =>
  target.startsWith(MEMBER_PATH) && PLAIN_REST.test(target.slice(MEMBER_PATH.length));

export function isWellKnown(target = ''): boolean {
  if (!target.startsWith(ROUTES.directory)) return false;
  return /^$|[/?]/.test(target.charAt(ROUTES.directory.length)) && !isMemberPage(target);
}

export const isAccountUrl = (service: Service | undefined, url: string): boolean =>
  isAccountPath(service?.accountPaths ?? NO_PATHS, url);

/** What the gate can tell of a request's sender, without asking the session store. */
export class Sender {
  readonly kind: SenderKind;
  readonly cookies: Cookies;
  /** The session's secret, or an empty string if no session may be honoured for this request. */
  readonly secret: string;
  /** Whether the request is for a page where people give their name, such as the checkout. */
  readonly onAccountPath: boolean;
  readonly spend: OfferedSpend | undefined;

  /** `service` is undefined until a remote directory has come. */
  constructor(request: GateRequest, service: Service | undefined) {
    const { target, otherTarget, headers } = request;
    const cookies = new Cookies(headers.cookie);
    const onAccountPath =
      isAccountUrl(service, target) ||
      (otherTarget !== undefined && isAccountUrl(service, otherTarget));
    const kind = kindOf(request, cookies, service);
    const mayBeMidWipe =
      kind === 'named' && !headers.cookie && service?.inPage && isFromOwnPage(request);
    // The named flag beside the marker means that a slow reply brought the account's cookies back
    // after the wipe, so the session must not be honoured.
    const ignoresSession =
      onAccountPath || kind === 'spend' || (kind === 'in-page' && cookies.namedFlag);
    this.kind = mayBeMidWipe && !onAccountPath ? 'cookieless' : kind;
    this.cookies = cookies;
    this.secret = ignoresSession ? '' : cookies.secret;
    this.onAccountPath = onAccountPath;
    this.spend =
      kind === 'spend' ? { authorization: headers.authorization as string, request } : undefined;
  }
}

/** Whether one of the site's pages made the request in the background, such as for a picture. */
function isFromOwnPage({ headers }: GateRequest): boolean {
  return (
    headers['sec-fetch-site']?.startsWith('same-') === true &&
    headers['sec-fetch-dest'] !== 'document'
  );
}

function kindOf(
  { headers }: GateRequest,
  cookies: Cookies,
  service: Service | undefined,
): SenderKind {
  if (headers.authorization && /^anonpass(?:\s|$)/i.test(headers.authorization)) return 'spend';
  // A visit's cookies may arrive after "Use my account" took the marker, and must not meet the account.
  const isMarked = cookies.marker || cookies.visitFlag || cookies.unwiped;
  // With the in-page client turned off, the marker is ignored, as nothing could remove it.
  if (isMarked && (!service || service.inPage)) return 'in-page';
  return cookies.secret ? 'session' : 'named';
}
