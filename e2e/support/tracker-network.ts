// What the tracking site learns from the requests themselves.

import { ACCEPT_LANGUAGE, USER_AGENT } from '../../extension/src/uniform-values.ts';
import { WELL_KNOWN } from './publisher.ts';

const isToPartner = ({ host }) => host.startsWith('partner.test');
const isLogin = ({ path }) => path === `${WELL_KNOWN}/login`;
/** Whether the extension's agent sent the request, rather than a page. */
export const isAgents = ({ path, headers }) =>
  path.startsWith(WELL_KNOWN) && headers['sec-fetch-dest'] !== 'document';
/** Whether the request names the subscriber, as redeeming a voucher and topping up do. */
export const isAccounts = ({ path }) => /\/(register|entitlements)$/.test(path);

/** A visit's requests: its pages' since `first`, and its agent's since its login. */
export function requestsOfVisit({ requests }, first) {
  const [pagesFrom, agentFrom] = [requests.indexOf(first), requests.findLastIndex(isLogin)];
  return requests.filter(
    (request, index) =>
      index >= (isAgents(request) ? agentFrom : pagesFrom) && !isAccounts(request),
  );
}

/** Names each connection, TLS ticket or header that links `later` to a time before `moment`. */
export function networkLinks({ tls, publisher }, later, moment: number) {
  const earlier = publisher.requests.filter(({ at }) => at < moment);
  const isOld = (connection) => connection?.openedAt < moment;
  return later.flatMap((request) => {
    const owner = isToPartner(request)
      ? 'another site'
      : isAgents(request)
        ? 'the agent'
        : 'the page';
    const connection = tls.connectionOf(request);
    const { origin = '' } = request.headers;
    const sameOrigin = earlier.some(({ headers }) => headers.origin === origin);
    return [
      isOld(connection) && `${owner}'s connection`,
      !isOld(connection) && isOld(connection.resumes) && `${owner}'s TLS ticket`,
      sameOrigin && origin.includes('-extension:') && 'Origin header',
    ].filter(Boolean);
  });
}

/**
 * Names each way in which requests bypassed the proxy, shared a Tor circuit, or showed the
 * browser's real User-Agent or language. `relayed` lists the proxy's outgoing connections.
 */
export function traitsShown({ tls, ports }, requests, relayed: { port: number; user?: string }[]) {
  const isDirect = (port: number) => !relayed.some((each) => each.port === port);
  const kindOf = (request) => {
    if (isToPartner(request)) return 'an embedded site';
    if (request.path === '/socket') return 'a WebSocket';
    if (request.path === '/from-worker') return 'a worker';
    if (isAccounts(request)) return 'the registration';
    return request.host.startsWith('tracker.test') ? 'a request' : 'a subdomain';
  };
  const isUniform = ({ headers }) =>
    headers['user-agent'] === USER_AGENT &&
    headers['accept-language'] === ACCEPT_LANGUAGE &&
    !headers['sec-ch-ua'];
  // Tor gives each user name a circuit of its own.
  const userOf = (request) =>
    relayed.find(({ port }) => port === tls.connectionOf(request).clientPort)?.user;
  const circuits = [isAccounts, isLogin].map((isKind) => userOf(requests.findLast(isKind)));
  return [
    circuits[0] === circuits[1] && 'SOCKS user name',
    ...requests.flatMap((request) => [
      isDirect(tls.connectionOf(request).clientPort) && `address in ${kindOf(request)}`,
      !isUniform(request) && !isToPartner(request) && `headers of ${kindOf(request)}`,
    ]),
    ports.stun.callers.length > 0 && 'address by STUN',
    ports.turn.callers.some(isDirect) && 'address by TURN',
  ].filter(Boolean);
}
