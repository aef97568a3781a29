// Spares a subscriber the flash of a paywall, and their phone the work of drawing it.

import { addStyles } from '../dom.ts';

/** With no other word by then, the paywall shows. */
const VEIL_MS = 2000;

let sheet: CSSStyleSheet | undefined;

/** Only before the body has begun, since hiding what was drawn would be a flash too. */
export function veil(): void {
  if (document.body) return;
  sheet = addStyles(document, 'body { display: none !important }');
  setTimeout(unveil, VEIL_MS);
}

export function unveil(): void {
  sheet?.replaceSync('');
}
