// Brings a wallet to a second device by a link, whose fragment has the recovery code and so reaches
// no server.

import { encode } from 'uqr';
import { ROUTES } from '../../../common/src/http.ts';
import { h } from '../dom.ts';
import { HAND_OVER_PREFIX } from '../messages.ts';
import { button, collapsible, type Part, p, type Screen } from './parts.ts';
import { restoreFrom } from './set-up-screen.ts';

/** Scanners need this many light modules around a code. */
const QUIET_ZONE = 4;

function qrCode(text: string, label: string): HTMLElement {
  const { size, data } = encode(text, { ecc: 'M', border: QUIET_ZONE });
  const canvas = h('canvas', { width: size, height: size, role: 'img', ariaLabel: label });
  const context = canvas.getContext('2d');
  for (const [y, row] of data.entries()) {
    for (const [x, isDark] of row.entries()) if (isDark) context?.fillRect(x, y, 1, 1);
  }
  return canvas;
}

/** The code is drawn only once the reader unfolds it. */
export function handOverOffer({ t, origin }: Screen, recoveryCode: string): Part {
  const value = origin + ROUTES.subscribe + HAND_OVER_PREFIX + recoveryCode;
  const details = collapsible(t('panel.otherDevice'), p(t('panel.otherDeviceHow')));
  const field = h('input', { value, readOnly: true, onfocus: () => field.select() });
  const show = () =>
    details.append(qrCode(value, t('panel.qrCode')), h('label', {}, t('panel.link'), field));
  details.addEventListener('toggle', show, { once: true });
  return details;
}

/**
 * Asks before it takes the subscription from a link, because anyone can send such a link.
 * `replaced` is the recovery code of this device's own subscription, if that would be lost.
 */
export function handOverScreen(
  screen: Screen,
  { recoveryCode, replaced, done }: { recoveryCode: string; replaced?: string; done: () => void },
): Part[] {
  const { t } = screen;
  const bring = () => screen.runSwitch(() => restoreFrom(screen, recoveryCode, 'code').then(done));
  return [
    p(t('panel.handOver')),
    replaced !== undefined && h('p', { className: 'problem' }, t('panel.handOverReplaces')),
    replaced !== undefined && h('pre', {}, replaced),
    button(t(replaced ? 'panel.handOverReplace' : 'panel.handOverButton'), bring),
    button(t('choice.cancel'), () => screen.run(async () => done())),
  ];
}
