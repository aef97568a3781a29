// The voucher page's script. The wallet's panel is a frame here, and never a page of its own,
// because Safari gives an origin other storage under each origin that frames it.

import { readVoucher } from '../../common/src/typed-codes.ts';
import { linkToFrame, unlessExtension } from './page/frame-link.ts';

const section = document.getElementById('in-page') as HTMLElement;
const button = section.querySelector('button') as HTMLButtonElement;
const code = (): string | undefined => readVoucher(location.href)?.code;
let tapped = false;
/** Then the panel has a button of its own for a further voucher. */
let subscribed = false;

const link = linkToFrame('panel', (message) => {
  if (message.type === 'ready') offer();
  if (message.type === 'unloaded') button.replaceWith(message.text);
  if (message.type !== 'panel') return;
  link.frame.style.height = `${message.height}px`;
  subscribed = message.subscribed;
  button.hidden = subscribed || !code();
  button.disabled = message.busy;
  if (message.busy) tapped = false;
  if (message.redeemed && code()) {
    // The code has done its work, and should not stay in the browser's history.
    history.replaceState(null, '', section.dataset.home);
    offer();
  }
  // With no voucher left to use, the steps for the extension would only confuse.
  section.classList.toggle('settled', subscribed && !code());
});

function offer(): void {
  button.hidden = subscribed || !code();
  link.send({ type: 'voucher', code: code(), redeem: tapped });
}

unlessExtension(
  () => {
    link.frame.allow = `publickey-credentials-create *; publickey-credentials-get *`;
    section.append(link.frame);
    button.addEventListener('click', () => {
      tapped = true;
      offer();
    });
    addEventListener('hashchange', offer);
    offer();
  },
  () => section.remove(),
);
