// Safari makes no passkey in a frame of another origin, so the panel can ask in a window instead.

import { addStyles, h } from '../dom.ts';
import css from './panel.css?inline';
import { askPasskey, PasskeyError, type PasskeyUse } from './passkey.ts';

export function askInWindow(use: PasskeyUse, site: string): Promise<string> {
  const opened = open(`${location.pathname}#passkey`, '_blank', 'popup,width=420,height=480');
  return new Promise((resolve, reject) => {
    const listening = new AbortController();
    const watch = setInterval(() => {
      if (opened && !opened.closed) return;
      clearInterval(watch);
      listening.abort();
      reject(new PasskeyError('The window was closed or blocked before the passkey was used.'));
    }, 300);
    const hear = ({ source, origin, data }: MessageEvent): void => {
      if (!opened || source !== opened || origin !== location.origin) return;
      if (!data.code) {
        opened.postMessage({ use, site }, location.origin);
        return;
      }
      resolve(data.code);
      opened.close();
    };
    addEventListener('message', hear, { signal: listening.signal });
  });
}

export function showPasskeyWindow(): void {
  addStyles(document, css);
  document.body.className = 'window';
  // Only the panel, which is of this origin, is heard or answered.
  addEventListener('message', ({ source, origin, data: { use, site } }) => {
    if (source !== opener || origin !== location.origin) return;
    const problem = h('p', { role: 'alert', className: 'problem' });
    const ask = (): Promise<void> =>
      askPasskey(use, site).then(
        (code) => opener.postMessage({ code }, location.origin),
        (error: Error) => problem.replaceChildren(error.message),
      );
    const label = use === 'create' ? 'Make a passkey' : 'Use your passkey';
    const why = h('p', {}, 'The passkey holds your subscription. The site is told nothing of it.');
    const button = h('button', { onclick: ask }, label);
    document.body.replaceChildren(h('h2', {}, site), why, button, problem);
  });
  opener?.postMessage({}, location.origin);
}
