// What the in-page client and the servers agree on.

import type { Directory } from './directory.ts';
import { ROUTES, TIME_HEADER } from './http.ts';

const FOLDER = `${ROUTES.directory}/in-page`;

export const IN_PAGE_ROUTES = {
  script: `${ROUTES.directory}/client.js`,
  folder: FOLDER,
  frame: `${FOLDER}/frame.html`,
  cookie: `${FOLDER}/cookie`,
} as const;

/** A script cannot read its page's headers, but for `Server-Timing`. This entry has the challenge. */
export const CHALLENGE_TIMING = 'anonpass';
/** This one has the query under which the wallet's present frame may come from the browser's cache. */
export const FRAME_TIMING = 'anonpass-frame';

export function challengeTiming(status: number, challenge: string, frameVersion?: string): string {
  const entry = `${CHALLENGE_TIMING};desc=${JSON.stringify(`${status}, ${challenge}`)}`;
  return frameVersion ? `${entry}, ${FRAME_TIMING};desc=${frameVersion}` : entry;
}

/** Whether the wallet's frame runs on this origin. */
export function isWalletOrigin(
  service: Pick<Directory, 'inPage' | 'origins'> | undefined,
  origin: string | null | undefined,
): origin is string {
  if (!service?.inPage || !origin) return false;
  const { inPage, origins } = service;
  return inPage.origin ? origin === inPage.origin : origins.includes(origin);
}

/** Lets the wallet's frame, and no other page, call a route from its origin. */
export function corsHeaders(walletOrigin: string): Record<string, string> {
  return {
    'access-control-allow-origin': walletOrigin,
    'access-control-allow-headers': 'content-type',
    'access-control-expose-headers': TIME_HEADER,
    'access-control-max-age': '86400',
  };
}
