// Tracks the requests that subscribed sites' pages have in flight. They show that a site is still
// in use, and a wipe of its data must wait for them.

import type { Level } from '../model.ts';
import type { BrowserSnapshot } from '../policy/events.ts';
import { pollUntil } from './tasks.ts';

/** Browsers give up on a closed page's `keepalive` request after 30 seconds. */
const LATEST_REPLY_MS = 35_000;

interface Request {
  readonly serviceId: string;
  /** A page or a download, which browsers report as type `other`. */
  readonly isLoad: boolean;
  /**
   * Its reply could set a cookie after a wipe. That is not so for a page, whose request ends with
   * its tab, or in a Firefox container, which is discarded.
   */
  mayReplyLate: boolean;
}

const inFlight = new Map<string, Request>();
const lastRequestAt = new Map<string, number>();

export function requestStarted(
  serviceId: string,
  requestId: string,
  type: string,
  inContainer: boolean,
): void {
  const isLoad = type === 'main_frame' || type === 'other';
  inFlight.set(requestId, {
    serviceId,
    isLoad,
    mayReplyLate: type !== 'main_frame' && !inContainer,
  });
  lastRequestAt.set(serviceId, Date.now());
}

export function requestAnswered(requestId: string): void {
  const request = inFlight.get(requestId);
  if (request) request.mayReplyLate = false;
}

export function requestEnded(requestId: string): void {
  inFlight.delete(requestId);
}

/** By service id: when the site's last request began, and whether a page or download is loading. */
export function trafficNow(): BrowserSnapshot['traffic'] {
  const loads = [...inFlight.values()].filter(({ isLoad }) => isLoad);
  return Object.fromEntries(
    [...lastRequestAt].map(([id, lastAt]) => [
      id,
      { lastAt, loading: loads.some(({ serviceId }) => serviceId === id) },
    ]),
  );
}

/**
 * Waits up to `LATEST_REPLY_MS` for the replies to a closed page's requests, since each can still
 * set a cookie. Under Strict it does not wait.
 */
export async function awaitLateReplies(serviceId: string, level: Level): Promise<void> {
  const unanswered = () =>
    [...inFlight].filter(([, each]) => each.serviceId === serviceId && each.mayReplyLate);
  // A private window's requests go with it, and Chromium does not report their end.
  if (level !== 'strict') await pollUntil(LATEST_REPLY_MS, () => unanswered().length === 0);
  for (const [requestId] of unanswered()) inFlight.delete(requestId);
}
