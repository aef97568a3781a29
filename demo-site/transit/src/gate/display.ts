import type { Verdict } from '../../../src/transit/verdict.ts';
import { element, setText } from '../shared/dom.ts';
import { pause } from '../shared/pause.ts';

const SHOWN_FOR_MS = 8000;
/** Long enough to read, however soon the next rider scans. */
const SHOWN_AT_LEAST_MS = 1500;
/** Or two riders with the same verdict would see no change. */
const GAP_MS = 250;
const NO_ANSWER: Verdict = {
  admit: false,
  reason: 'This gate is not answering. Please see the staff.',
  retry: true,
};

let reset: number | undefined;
let deciding: Promise<unknown> = Promise.resolve();
let showing: Promise<unknown> = Promise.resolve();

function paint(state: string, headline: string, { reason, facts = [] }: Omit<Verdict, 'admit'>) {
  clearTimeout(reset);
  element('#display').dataset.state = state;
  setText('#headline', headline);
  setText('#reason', reason);
  element('#facts').replaceChildren(...facts.map(factTile));
}

function factTile([label, value]: readonly [string, string]): HTMLElement {
  const tile = document.createElement('div');
  tile.appendChild(document.createElement('dt')).textContent = label;
  tile.appendChild(document.createElement('dd')).textContent = value;
  return tile;
}

export function showReady(): void {
  paint('ready', 'Ready', { reason: 'Show your code, or tap your card.' });
}

/**
 * Decides and shows in the order of asking. Deciding does not wait for the screen, since a code
 * could go stale meanwhile. `decide` may fail, which refuses.
 */
export function judge(decide: () => Promise<Verdict> | Verdict): Promise<Verdict> {
  const decided = deciding.then(decide).catch(() => NO_ANSWER);
  deciding = decided;
  const shown = showing.then(async () => {
    paint('checking', '…', { reason: 'Checking' });
    const [verdict] = await Promise.all([decided, pause(GAP_MS)]);
    paint(verdict.admit ? 'admit' : 'refuse', verdict.admit ? 'Admit' : 'Refuse', verdict);
    reset = window.setTimeout(showReady, SHOWN_FOR_MS);
    return verdict;
  });
  showing = shown.then(() => pause(SHOWN_AT_LEAST_MS));
  return shown;
}
