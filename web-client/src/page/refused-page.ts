// Opens a page that came as a paywall or a teaser. Its tries are counted across reloads.

import { answerRefusal } from '../../../agent/src/refusal.ts';
import { type Challenge, parseChallenge } from '../../../common/src/http.ts';
import { CHALLENGE_TIMING } from '../../../common/src/in-page.ts';
import type { Shown } from '../messages.ts';
import { showNotice } from './notice.ts';
import { serverTiming } from './server-timing.ts';

const TRIES_KEY = 'anonpass-tries';
const TRIES_LAST_MS = 30_000;

export interface PageRefusal {
  readonly status: number;
  readonly challenge: Challenge;
}

export function pageRefusal(): PageRefusal | undefined {
  const told = serverTiming(CHALLENGE_TIMING);
  const challenge = parseChallenge(told);
  return challenge && { status: Number.parseInt(told ?? '', 10), challenge };
}

let typedIn = false;
addEventListener('input', () => (typedIn = true), { capture: true });

export function forgetTries(): void {
  sessionStorage.removeItem(TRIES_KEY);
}

function triesSoFar(): number {
  // Not by the whole address, to which some pages add a new fragment or parameter at each load.
  const { path, tries, at } = JSON.parse(sessionStorage.getItem(TRIES_KEY) ?? '{}');
  return path === location.pathname && Date.now() - at < TRIES_LAST_MS ? tries : 0;
}

/** `shown` is the session that has just been opened for the page's challenge. */
export function reloadIfWorthIt(refusal: PageRefusal, shown: Shown): void {
  const tries = triesSoFar();
  const answer = answerRefusal({ ...refusal, tries }, tries > 0 ? shown : undefined);
  if (!answer) {
    if (refusal.status === 401)
      showNotice('The site did not get your session. Allow its cookies, then reload.');
    return;
  }
  const reload = (): void => {
    const record = { path: location.pathname, tries: tries + 1, at: Date.now() };
    sessionStorage.setItem(TRIES_KEY, JSON.stringify(record));
    location.reload();
  };
  setTimeout(() => {
    if (typedIn)
      showNotice('The whole page is ready. Opening it clears what you typed.', {
        label: 'Open it',
        run: reload,
      });
    else reload();
  }, answer.pauseMs);
}
