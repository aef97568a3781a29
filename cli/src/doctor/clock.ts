// Compares the clocks of the auth server and the gateways with this computer's. Sessions are
// divided into short slots of time, so logins fail if the clocks differ.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '../../../common/src/directory.ts';
import { ROUTES, TIME_HEADER } from '../../../common/src/http.ts';
import { whyCacheable } from './cache-rules.ts';
import { type Finding, fault, findingsOrOk } from './finding.ts';
import { checkEach, type Probe, type Reply } from './probe.ts';

/** Agents give up on a service whose replies differ in time by more than this. */
const TOLERANCE_MS = 2000;
/** A Date header is cut to the second, and servers reuse it for up to another. */
const DATE_LAG_MS = 2000;
/** Enough requests to reach several replicas behind a load balancer. */
const SAMPLES = 4;
const SET_CLOCKS = 'Run NTP on every server, and check the clock of this computer.';

/**
 * How far a server's `time` is ahead of the reply's arrival (positive), or behind the sending of
 * the request (negative). `time` may be up to `lag` too early without counting as an error.
 */
function clockErrorMs(time: number, { sentAt, receivedAt }: Reply, lag = 0): number {
  return Math.max(time - receivedAt, 0) + Math.min(time + lag - sentAt, 0);
}

function faultIfOff(subject: string, errors: number[]): Finding[] {
  const worst = errors.reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a), 0);
  if (Math.abs(worst) <= TOLERANCE_MS) return [];
  const amount = `${Math.round(Math.abs(worst) / 1000)} s ${worst > 0 ? 'ahead of' : 'behind'}`;
  return [fault(`${subject} is at least ${amount} this computer's.`, SET_CLOCKS)];
}

async function checkAuthServer(probe: Probe, url: URL): Promise<Finding[]> {
  const replies: Reply[] = [];
  while (replies.length < SAMPLES) {
    replies.push(await probe.request(url));
    // Pause, so that two replies have the same time only if one is a cached copy.
    await sleep(5);
  }
  const timeOf = ({ headers }: Reply) => Number(headers.get(TIME_HEADER) || Number.NaN);
  const withoutTime = replies.find((reply) => Number.isNaN(timeOf(reply)));
  if (withoutTime) {
    const next = `Pass that path to the auth server, and let its ${TIME_HEADER} header through.`;
    return [fault(`${url} answers ${withoutTime.status} with no time.`, next)];
  }
  const isRepeated = new Set(replies.map(timeOf)).size < SAMPLES;
  const reason = isRepeated ? 'it gave one time twice' : replies.map(whyCacheable).find(Boolean);
  if (reason) {
    const next = `Exempt ${ROUTES.directory}/ from every caching rule.`;
    return [fault(`A cache may keep ${url}: ${reason}.`, next)];
  }
  const errors = replies.map((reply) => clockErrorMs(timeOf(reply), reply));
  return faultIfOff("The auth server's clock", errors);
}

/** A gateway tells its time only by the Date header, which a proxy in front may replace. */
async function checkGateway(probe: Probe, url: URL): Promise<Finding[]> {
  const reply = await probe.request(url);
  const date = Date.parse(reply.headers.get('date') ?? '');
  // A reply that may come from a cache has an old date.
  if (Number.isNaN(date) || whyCacheable(reply)) return [];
  return faultIfOff(`The clock at ${url.origin}`, [clockErrorMs(date, reply, DATE_LAG_MS)]);
}

export async function checkClocks(probe: Probe, { authUrl, origins }: Service): Promise<Finding[]> {
  const findings = await checkEach(new Set([authUrl, ...origins]), (origin) =>
    origin === authUrl
      ? checkAuthServer(probe, new URL(ROUTES.time, origin))
      : checkGateway(probe, new URL(ROUTES.ticket, origin)),
  );
  return findingsOrOk(findings, "The service's time agrees with this computer's.");
}
