// Sets the session's cookie for the wallet's frame, so that no script can read it.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { corsHeaders, isWalletOrigin } from '../../../common/src/in-page.ts';
import type { Gate } from '../gate/gate.ts';
import type { InPageReply, InPageRequest } from './routes.ts';

/** By how much a request for the cookie may overtake the login that was sent with it. */
const OVERTAKE_MS = 50;

async function secondsHeld(gate: Gate, secret: string): Promise<number> {
  const admission = await gate.started();
  const timeLeft = () => admission.timeLeft(secret);
  return Math.ceil(((await timeLeft()) || (await sleep(OVERTAKE_MS).then(timeLeft))) / 1000);
}

/**
 * The body is a session's secret and the seconds that it has left, or empty to clear the cookie.
 * A secret alone comes beside its login, and is set only if that was accepted: a refused login
 * is tied to another device's session, and no page may carry its cookie.
 */
export async function cookieReply(
  gate: Gate,
  service: Service,
  request: InPageRequest,
): Promise<InPageReply> {
  const origin = request.header('origin');
  // Any other page could plant a session that it knows, and follow the reader by it.
  if (!isWalletOrigin(service, origin)) {
    throw new AnonPassError('malformed_message', "Only the wallet's frame may set the cookie.");
  }
  const match = /^(?:([\w-]{43})(?: (\d{1,7}))?)?$/.exec(await request.text(64));
  if (!match) throw new AnonPassError('malformed_message');
  const [, secret = '', told] = match;
  const headers = {
    ...corsHeaders(origin),
    'access-control-allow-credentials': 'true',
    'cache-control': 'no-store',
  };
  const awaitsLogin = secret !== '' && told === undefined;
  const seconds = awaitsLogin ? await secondsHeld(gate, secret) : Number(told ?? 0);
  if (awaitsLogin && seconds === 0) return { status: 409, headers };
  const maxAge = Math.min(seconds, (service.maxAhead + 1) * service.epochSeconds);
  const cookie = `${COOKIE_NAME}=${secret}; Max-Age=${maxAge}; Path=/; Secure; HttpOnly; SameSite=Lax`;
  return { status: 204, headers: { ...headers, 'set-cookie': cookie } };
}
