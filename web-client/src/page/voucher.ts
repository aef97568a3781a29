// The client on the page that a voucher link opens. It passes the link's code to the panel, an
// iframe that shows and changes the reader's wallet. The panel is never a page of its own, because
// Safari gives an origin separate storage under each origin that frames it.

import { HAND_OVER_PREFIX, type ToPage } from '../messages.ts';
import { loadTexts } from '../texts.ts';
import { linkToFrame, unlessExtension } from './frame-link.ts';

export function startVoucherPage(section: HTMLElement): void {
  const status = document.getElementById('status') as HTMLElement;
  const button = section.querySelector('button') as HTMLButtonElement;
  /** The page's own script finds it in the address, however a mailer has altered that. */
  const code = (): string | undefined => document.getElementById('code')?.textContent || undefined;
  let tapped = false;
  /** True if the panel failed to start, or has a subscription and so shows its own voucher button. */
  let hidesButton = false;
  let recoveryCode: string | undefined;

  const link = linkToFrame('panel', receive, async (failure) => {
    hidesButton = true;
    button.hidden = true;
    status.replaceChildren((await loadTexts()).phrases[`basic.${failure}`] as string);
    status.hidden = false;
  });

  /** A code should not stay in the browser's history. */
  function clearAddress(): void {
    history.replaceState(null, '', section.dataset.home);
    dispatchEvent(new HashChangeEvent('hashchange'));
  }

  /** Keeps the frame's height and this page's own button in step with the panel. */
  function receive(message: ToPage): void {
    if (message.type === 'ready') sendCodeToPanel();
    if (message.type !== 'panel') return;
    const { frame } = link;
    frame.style.height = `${message.height}px`;
    hidesButton = message.subscribed;
    button.hidden = hidesButton || !code();
    button.disabled = message.busy;
    if (message.busy) tapped = false;
    recoveryCode = undefined;
    if (message.redeemed && code()) {
      clearAddress();
    }
    // With no voucher left to use, the steps for the extension would only confuse.
    section.classList.toggle('settled', message.subscribed && !code());
    const { top } = frame.getBoundingClientRect();
    if (message.reveal && (top < 0 || top > innerHeight / 2)) frame.scrollIntoView();
  }

  /**
   * Sends the voucher code, or the recovery code if the link came from the reader's other device.
   */
  function sendCodeToPanel(): void {
    if (location.hash.startsWith(HAND_OVER_PREFIX)) {
      recoveryCode = location.hash.slice(HAND_OVER_PREFIX.length);
      clearAddress();
    }
    button.hidden = hidesButton || !code();
    if (recoveryCode) link.send({ type: 'handOver', recoveryCode });
    else link.send({ type: 'voucher', code: code(), redeem: tapped });
  }

  unlessExtension(
    () => {
      sendCodeToPanel();
      status.hidden = true;
      link.frame.title = document.title;
      link.frame.allow = 'publickey-credentials-create *; publickey-credentials-get *';
      section.append(link.frame);
      button.addEventListener('click', () => {
        tapped = true;
        sendCodeToPanel();
      });
      addEventListener('hashchange', sendCodeToPanel);
    },
    () => {
      section.remove();
      document.getElementById('promise')?.remove();
    },
  );
}
