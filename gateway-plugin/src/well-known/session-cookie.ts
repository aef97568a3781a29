// Sets the session's cookie when the in-page wallet asks. The server does it so that the cookie can
// be HttpOnly, which keeps it from the site's scripts.

import { setTimeout as sleep } from 'node:timers/promises';
import { AnonPassError } from '../../../common/src/errors.ts';
import { RENEWAL_HEADER, WIPE_REQUIRED_STATUS } from '../../../common/src/in-page.ts';
import { Cookies, cookieStateOf, setInPageSession, setSessionCookie } from '../gate/cookies.ts';
import type { Gate } from '../gate/gate.ts';
import { type InPageHandler, jsonReply } from './route.ts';

/**
 * The client requests the cookie in parallel with its login, which saves a round trip. If that
 * request arrives first, it waits this long for the login. A slower login costs only the round
 * trip: the client requests the cookie again once it is logged in.
 */
const LOGIN_WAIT_MS = 50;

/** How long the session's tickets last, or 0 if its login has not been accepted in time. */
async function secondsLeft(gate: Gate, secret: string): Promise<number> {
  const admission = await gate.started();
  let msLeft = await admission.timeLeft(secret);
  if (!msLeft) {
    await sleep(LOGIN_WAIT_MS);
    msLeft = await admission.timeLeft(secret);
  }
  return Math.ceil(msLeft / 1000);
}

/**
 * The body is a secret and its seconds left, or only a secret if the login is still in flight. In
 * that case the cookie is set only if the login is accepted. A refused login can be linked to
 * another device's session, so no page may carry its cookie.
 */
export const cookieReply: InPageHandler = async (request, gate, service) => {
  const match = /^(?:([\w-]{43})(?: (\d{1,7}))?)?$/.exec(`${await request.body(64)}`);
  if (!match) throw new AnonPassError('malformed_message');
  const [, secret, statedSeconds] = match;
  // An empty body clears the cookie.
  if (!secret) return { status: 204, headers: { 'set-cookie': setSessionCookie('', 0) } };
  const state = cookieStateOf(new Cookies(request.headers.cookie), gate.keepCookies);
  // The browser may still have an account's cookies, which must be cleared before a session starts.
  if (!state.mayLogIn) return jsonReply(WIPE_REQUIRED_STATUS, state);
  const seconds =
    statedSeconds === undefined ? await secondsLeft(gate, secret) : Number(statedSeconds);
  if (statedSeconds === undefined && seconds === 0) return { status: 409, headers: {} };
  const maxAge = Math.min(seconds, (service.maxAhead + 1) * service.epochSeconds);
  // An auth server in this process can renew the cookie in its replies to session renewals.
  const offer = gate.local && { [RENEWAL_HEADER]: 'offered' };
  return { status: 204, headers: { 'set-cookie': setInPageSession(secret, maxAge), ...offer } };
};

/** Tells the wallet whether this host's cookies must be cleared before a login. */
export const stateReply: InPageHandler = ({ headers }, gate) =>
  jsonReply(200, cookieStateOf(new Cookies(headers.cookie), gate.keepCookies));
