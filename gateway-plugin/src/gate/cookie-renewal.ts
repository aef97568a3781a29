// Renews the in-page client's session cookie in the reply to its re-up, the message that extends a
// session by an epoch.

import type { Service } from '../../../common/src/directory.ts';
import { epochStart } from '../../../common/src/epochs.ts';
import { isWalletOrigin, RENEWAL_HEADER } from '../../../common/src/in-page.ts';
import type { PendingReply } from '../../../common/src/local-auth.ts';
import type { Grant } from '../../../wasm-core/src/core.ts';
import { sessionIdOf } from '../sessions/cache.ts';
import { Cookies, mayLogIn, setInPageSession } from './cookies.ts';

/**
 * Renews only a cookie that the request already has, and only if `grant` is for that very session.
 * The request must come from the wallet's frame, in a browser that is in anonymous mode. Otherwise
 * this does nothing, and the client asks the `cookie` route, which says what is wrong.
 */
export function renewCookie(
  service: Service,
  grant: Grant,
  reply: PendingReply,
  now: number,
): void {
  const { origin, cookie } = reply.request.headers;
  if (!cookie || !isWalletOrigin(service, origin)) return;
  const cookies = new Cookies(cookie);
  const grantedId = Buffer.from(grant.sessionId).toString('base64url');
  if (!mayLogIn(cookies) || sessionIdOf(cookies.secret) !== grantedId) return;
  // A cookie that outlived its session would be sent on the next visit, and link the two.
  const seconds = Math.ceil((epochStart(service, grant.lastEpoch + 1) - now) / 1000);
  reply.headers({
    'set-cookie': setInPageSession(cookies.secret, seconds),
    [RENEWAL_HEADER]: 'done',
  });
}
