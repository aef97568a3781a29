// Safari makes no passkey in a frame of another origin, so the panel can ask in a window instead.

import { h } from '../dom.ts';
import { prepareDocument } from './document.ts';
import { button, PanelError, p } from './parts.ts';
import { askPasskey, type PasskeyLabel, type PasskeyUse } from './passkey.ts';

/** Opens the pop-up, and resolves to the recovery code that its passkey gives. */
export function askInWindow(use: PasskeyUse, label: PasskeyLabel): Promise<string> {
  const opened = open(`${location.pathname}#passkey`, '_blank', 'popup,width=420,height=480');
  return new Promise((resolve, reject) => {
    const listening = new AbortController();
    const watch = setInterval(() => {
      if (opened && !opened.closed) return;
      clearInterval(watch);
      listening.abort();
      reject(new PanelError('passkey.windowClosed'));
    }, 300);
    const receive = ({ source, origin, data }: MessageEvent): void => {
      if (!opened || source !== opened || origin !== location.origin) return;
      // The window's first message is empty, and asks what to do.
      if (!data.code) {
        opened.postMessage({ use, label }, location.origin);
        return;
      }
      resolve(data.code);
      opened.close();
    };
    addEventListener('message', receive, { signal: listening.signal });
  });
}

/** Runs inside the pop-up, and posts the recovery code back to the panel that opened it. */
export async function showPasskeyWindow(): Promise<void> {
  const { t } = (await prepareDocument()) ?? {};
  // The panel then says that the window was closed.
  if (!t) return close();
  document.body.className = 'window';
  // Only the panel, which is of this origin, is heard or answered.
  addEventListener('message', ({ source, origin, data: { use, label } }) => {
    if (source !== opener || origin !== location.origin) return;
    const problem = h('p', { role: 'alert', className: 'problem' });
    const ask = (chosen: PasskeyUse) => (): Promise<void> =>
      askPasskey(chosen, label).then(
        (code) => opener.postMessage({ code }, location.origin),
        ({ phrase }: PanelError) =>
          problem.replaceChildren(t.lookUp(phrase) ?? t('error.device_error')),
      );
    document.body.replaceChildren(
      h('h2', {}, label.site),
      p(t('passkey.window')),
      ...(use === 'restore' ? [] : [button(t('passkey.make'), ask('create'))]),
      button(t('passkey.existing'), ask('restore')),
      problem,
    );
  });
  opener?.postMessage({}, location.origin);
}
