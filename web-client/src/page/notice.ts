// One bar at the foot of the site's page, for what the reader has to know or decide.

import { ROUTES } from '../../../common/src/http.ts';
import { addStyles, h, secondsUntil } from '../dom.ts';
import css from './notice.css?inline';
import { unveil } from './veil.ts';

const SLOW_MS = 2000;

let host: HTMLElement | undefined;
let ticker: number | undefined;

export function hideNotice(): void {
  clearInterval(ticker);
  host?.remove();
}

export function showNotice(text: string, action?: { label: string; run: () => void }): HTMLElement {
  hideNotice();
  unveil();
  host = document.createElement('anonpass-notice');
  const root = host.attachShadow({ mode: 'open' });
  addStyles(root, css);
  const words = h('p', {}, text);
  root.append(
    h(
      'div',
      { role: 'status' },
      words,
      action
        ? h('button', { onclick: action.run }, action.label)
        : h('a', { href: ROUTES.subscribe }, 'Your subscription'),
      h('button', { onclick: hideNotice }, 'Close'),
    ),
  );
  document.documentElement.append(host);
  return words;
}

/** For a wait that is usually too short to mention. Any other notice takes its place. */
export function showNoticeIfSlow(text: string): void {
  hideNotice();
  ticker = window.setTimeout(() => showNotice(text), SLOW_MS);
}

export function showCountdown(until: number): void {
  const seconds = h('span', { ariaLive: 'off' }, `${secondsUntil(until)} s`);
  showNotice('This opens in ').append(seconds, ', once the last session has run out.');
  ticker = window.setInterval(() => seconds.replaceChildren(`${secondsUntil(until)} s`), 1000);
}
