// The panel: the iframe on the voucher page that shows and changes the reader's wallet.

import { isRetryable } from '../../../agent/src/client-rules.ts';
import { h } from '../dom.ts';
import { onPageMessage, postToPage } from '../frame-side.ts';
import type { ToFrame } from '../messages.ts';
import { agent, changes, subscriptionAt } from '../wallet/agent.ts';
import { faultOf, isOrderFault } from '../wallet/faults.ts';
import { type Localizer, textOf } from '../wallet/localize.ts';
import { refuseIfTextWouldBeLost } from '../wallet/wipe.ts';
import { discardDamagedWallet, redeem, wouldReplace } from './actions.ts';
import { prepareDocument } from './document.ts';
import { handOverScreen } from './hand-over.ts';
import { button, collapsible, PanelError, type Part, p, type Screen, type Task } from './parts.ts';
import { setUpScreen } from './set-up-screen.ts';
import { subscriptionScreen } from './subscription-screen.ts';

class Panel {
  private readonly status = h('p', { role: 'status' });
  private readonly problem = h('p', { role: 'alert', className: 'problem' });
  private readonly controls = h('fieldset');
  private code?: string;
  /**
   * The recovery code from a link made on the reader's other device, until they accept or cancel.
   */
  private handOver?: string;
  private redeemed = false;
  /** The voucher is already in use on as many devices as it allows. */
  private seatTaken = false;
  private isSubscribed = false;
  private lastFaultIsRetryable = false;

  constructor(
    private readonly origin: string,
    private readonly localizer: Localizer,
  ) {
    document.body.append(this.problem, this.status, this.controls);
    new ResizeObserver(() => this.report()).observe(document.body);
    addEventListener('online', () => this.lastFaultIsRetryable && this.problem.replaceChildren());
  }

  /** Takes the voucher code or recovery code that the page found in its address. */
  async receive(message: ToFrame): Promise<void> {
    // Clear the previous link's error when a new link arrives.
    if (
      message.type === 'handOver' ||
      (message.type === 'voucher' && message.code && message.code !== this.code)
    )
      this.problem.replaceChildren();
    if (message.type === 'handOver') this.handOver = message.recoveryCode;
    else if (message.type === 'voucher') {
      const { code } = message;
      if (code !== this.code) this.seatTaken = false;
      if (code) Object.assign(this, { redeemed: false, handOver: undefined });
      this.code = code;
      // Any script of the site can send `redeem`. Redeeming names the reader, so a browser that
      // already has a subscription needs a tap inside this frame.
      const mayRedeem =
        message.redeem && !(await subscriptionAt(this.origin).catch(() => undefined));
      if (code && mayRedeem) return this.runSwitch(() => this.redeem(code));
    }
    await this.render();
  }

  async render(): Promise<void> {
    const parts = await this.currentScreen().catch((cause: unknown): Part[] => {
      const { t } = this.localizer;
      this.showProblem(cause);
      const discard = button(t('panel.discard'), () => this.run(discardDamagedWallet));
      const isDamaged = faultOf(cause).code === 'wallet_damaged';
      return [
        isDamaged && collapsible(t('panel.startAgain'), p(t('panel.startAgainHow')), discard),
      ];
    });
    this.controls.replaceChildren(h('div', {}, ...parts));
    this.report();
  }

  private async currentScreen(): Promise<Part[]> {
    const { origin, redeemed, seatTaken, handOver } = this;
    const screen: Screen = {
      ...{ ...this.localizer, origin, redeemed, seatTaken },
      code: redeemed ? undefined : this.code,
      run: (task) => void this.run(task),
      runSwitch: (task) => void this.runSwitch(task),
      redeem: (code) => this.redeem(code),
      showStatus: (...status) => this.status.replaceChildren(...status),
    };
    const subscription = await subscriptionAt(origin);
    this.isSubscribed = subscription !== undefined;
    const ownRecoveryCode = subscription && (await agent.recoveryCode());
    if (handOver && handOver !== ownRecoveryCode) {
      const replaced = (await wouldReplace(origin, handOver)) ? ownRecoveryCode : undefined;
      return handOverScreen(screen, {
        recoveryCode: handOver,
        replaced,
        done: () => (this.handOver = undefined),
      });
    }
    return subscription && ownRecoveryCode
      ? subscriptionScreen(screen, subscription, ownRecoveryCode)
      : setUpScreen(screen);
  }

  private async redeem(code: string): Promise<void> {
    await redeem(this.origin, code).catch((error: unknown) => {
      if (faultOf(error).code !== 'no_seats_left' || this.isSubscribed) throw error;
      this.seatTaken = true;
      void this.render();
      throw new PanelError('panel.seatTaken');
    });
    this.redeemed = true;
  }

  /**
   * Like `run`, for a task that switches identity and so closes the site's other pages. It asks
   * first if one of them has text that the reader typed.
   */
  private runSwitch(task: Task): Promise<void> {
    return this.run(async () => {
      await refuseIfTextWouldBeLost().catch((error: unknown) => {
        if (faultOf(error).code !== 'unsaved_text') throw error;
        this.status.replaceChildren(
          button(this.localizer.t('choice.discardText'), () => this.run(task)),
        );
        throw error;
      });
      await task();
    });
  }

  /**
   * Runs one task at a time, with the controls disabled, and then redraws. After a failure the
   * controls stay as they are, with whatever was typed.
   */
  private async run(task: Task): Promise<void> {
    if (this.controls.disabled) return;
    const working = new Text(this.localizer.t('notice.working'));
    this.problem.replaceChildren();
    this.status.replaceChildren(working);
    this.controls.disabled = true;
    this.report();
    try {
      await task();
      changes.postMessage('changed');
      await this.render();
    } catch (cause) {
      this.showProblem(cause);
      // A refused request for passes tells the wallet that its order has ended, so redraw.
      const standingChanged = this.isSubscribed && isOrderFault(faultOf(cause));
      if (standingChanged || !this.controls.hasChildNodes()) await this.render();
    }
    working.remove();
    this.controls.disabled = false;
    this.report('reveal');
  }

  private showProblem(cause: unknown): void {
    const { localizer } = this;
    const fault = faultOf(cause);
    this.lastFaultIsRetryable = isRetryable(fault);
    this.problem.replaceChildren(
      (cause instanceof PanelError && localizer.t.lookUp(cause.phrase)) ||
        textOf(localizer, { topic: fault.code, params: fault.params }),
    );
  }

  /**
   * Tells the page the panel's height and state. `reveal` asks it to scroll the panel into view.
   */
  private report(reveal?: 'reveal'): void {
    postToPage({
      type: 'panel',
      height: document.body.offsetHeight + 1,
      busy: this.controls.disabled,
      redeemed: this.redeemed,
      subscribed: this.isSubscribed,
      reveal: reveal !== undefined,
    });
  }
}

export async function showPanel(): Promise<void> {
  const localizer = await prepareDocument();
  if (!localizer) return postToPage({ type: 'unavailable', cause: 'notLoaded' });
  let panel: Panel | undefined;
  onPageMessage((message, origin) => {
    panel ??= new Panel(origin, localizer);
    void panel.receive(message);
  });
  changes.addEventListener('message', () => panel?.render());
  postToPage({ type: 'ready', subscribed: false });
}
