// Warns before the person types a password, e-mail address or card number, which would tell the
// site who made the whole anonymous visit.

import type { Warning } from './messages.ts';

const NAMING_TYPES = ['password', 'email'];
const NAMING_HINT = /(?:^|[\s_[-])(?:cc-|e-?mail|username|password|card[_-]?(?:number|no)\b)/i;

const BOX = `all: initial; position: fixed; inset: 12px 12px auto; z-index: 2147483647;
  display: flex; gap: 16px; align-items: center; box-sizing: border-box; max-width: 620px;
  margin: 0 auto; padding: 12px 16px; border-radius: 10px; border: 2px solid #b3261e;
  background: #fff4f2; color: #1b1c25; font: 15px/1.4 system-ui, sans-serif;
  box-shadow: 0 4px 16px rgb(0 0 0 / 25%)`;
const BUTTON = 'font: inherit; padding: 6px 14px; cursor: pointer';

let warned = false;

export const hasWarned = (): boolean => warned;

export function asksForName(target: EventTarget | undefined): boolean {
  if (!(target instanceof HTMLInputElement)) return false;
  const hints = `${target.getAttribute('autocomplete')} ${target.name}`;
  return NAMING_TYPES.includes(target.type) || NAMING_HINT.test(hints);
}

/** Shows the warning once per page. A site could hide it, so the toolbar's badge warns too. */
export function warnOfName({ text, dismiss }: Warning): void {
  if (warned) return;
  warned = true;
  const holder = document.createElement('anonpass-warning');
  const box = Object.assign(document.createElement('div'), { role: 'alert' });
  const close = Object.assign(document.createElement('button'), {
    textContent: dismiss,
    onclick: () => holder.remove(),
  });
  box.style.cssText = BOX;
  close.style.cssText = BUTTON;
  box.append(text, close);
  holder.attachShadow({ mode: 'open' }).append(box);
  document.documentElement.append(holder);
}
