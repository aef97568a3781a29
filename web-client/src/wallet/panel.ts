// The part of the voucher page that shows and changes the wallet.

import type { Subscription } from '../../../agent/src/types.ts';
import { addStyles, h, secondsUntil } from '../dom.ts';
import * as actions from './actions.ts';
import { agent, asFault, changes, hearPage, subscriptionAt, tellPage } from './agent.ts';
import css from './panel.css?inline';
import { askPasskey, hasPasskeys, PasskeyError, type PasskeyUse } from './passkey.ts';
import { askInWindow } from './passkey-window.ts';

type Part = Node | false | undefined;

const p = (text: string): HTMLElement => h('p', {}, text);
const day = (time: number): string =>
  new Date(Math.min(time, 8.64e15)).toLocaleDateString(undefined, { dateStyle: 'long' });
const folded = (title: string, ...parts: Part[]): HTMLElement =>
  h('details', {}, h('summary', {}, title), ...parts);

class Panel {
  private readonly news = h('p', { role: 'status' });
  private readonly problem = h('p', { role: 'alert', className: 'problem' });
  private readonly controls = h('fieldset');
  private code?: string;
  private redeemed = false;
  private isSubscribed = false;
  private countdown?: number;

  constructor(private readonly origin: string) {
    document.body.append(this.problem, this.news, this.controls);
    new ResizeObserver(() => this.report()).observe(document.body);
  }

  async offer(code: string | undefined, redeem: boolean): Promise<void> {
    this.code = code;
    if (code) this.redeemed = false;
    // Any script of the site can ask this. It must not make a reader name themselves in mid-visit.
    const mayRedeem = redeem && !(await subscriptionAt(this.origin).catch(() => undefined));
    if (code && mayRedeem) await this.act(() => this.redeem(code));
    else await this.render();
  }

  async render(): Promise<void> {
    let parts: Part[];
    try {
      const subscription = await subscriptionAt(this.origin);
      this.isSubscribed = subscription !== undefined;
      parts = subscription ? await this.subscribed(subscription) : this.unsubscribed();
    } catch (cause) {
      const { code, message } = asFault(cause);
      this.problem.replaceChildren(message);
      const discard = this.button('Discard the damaged wallet', actions.discardDamagedWallet);
      parts = [
        code === 'wallet_damaged' &&
          folded('Start again', p('You will need your passkey or recovery code.'), discard),
      ];
    }
    this.controls.replaceChildren(h('div', {}, ...parts));
    this.report();
  }

  private unsubscribed(): Part[] {
    const { code } = this;
    const restore = (recoveryCode: string, from: actions.Backup) =>
      actions.restore(this.origin, recoveryCode, from);
    const passkeyOffer =
      code !== undefined &&
      hasPasskeys() &&
      !actions.backup() &&
      this.button('Use with a passkey', () => this.redeemWithPasskey(code));
    return [
      passkeyOffer,
      passkeyOffer &&
        p(
          'A passkey brings your subscription back if this browser forgets it, as Safari does after a week away. It cannot be added later.',
        ),
      !code && this.form('Voucher code or link', 'Use this voucher', (typed) => this.redeem(typed)),
      folded(
        'Restore a subscription',
        p('This uses no further seat.'),
        hasPasskeys() &&
          this.button('Restore with a passkey', () =>
            this.withPasskey('restore', (found) => restore(found, 'passkey')),
          ),
        this.form('Recovery code', 'Restore', (typed) => restore(typed, 'code')),
      ),
    ];
  }

  private async subscribed(subscription: Subscription): Promise<Part[]> {
    const { serviceId, plans, offeredPlans, passesEndAt } = subscription;
    const { code } = this;
    const hasPasskey = actions.backup() === 'passkey';
    const recovery = folded(
      'Recovery code',
      p(
        hasPasskey
          ? 'Your passkey restores this subscription, and so does this code. Keep it secret.'
          : 'Save this somewhere private. Only it brings your subscription back if this browser forgets it, as Safari does after a week away.',
      ),
      h('pre', {}, await agent.recoveryCode()),
    );
    const topUp = async (): Promise<void> => {
      await agent.topUp(this.origin);
      this.news.replaceChildren('This device has every pass that is due.');
    };
    recovery.toggleAttribute('open', this.redeemed && !hasPasskey);
    return [
      h('h2', {}, 'Your subscription is on this device'),
      ...plans.map(({ name, endsAt }) => p(`${name}, until ${day(endsAt)}`)),
      code !== undefined &&
        !this.redeemed &&
        this.button('Add this voucher', () => this.redeem(code)),
      ...offeredPlans.flatMap(({ id, name }) => [
        p(`The publisher offers you the plan “${name}”. Accept it only if you expected a change.`),
        this.button(`Accept ${name}`, () => agent.acceptPlan(serviceId, id)),
      ]),
      h('a', { className: 'button', href: `${this.origin}/`, target: '_top' }, 'Start reading'),
      this.button('New identity', async () =>
        this.countDown(await actions.newIdentity(this.origin, subscription)),
      ),
      ...this.consents(subscription),
      recovery,
      folded(
        'Top up',
        p(
          `${passesEndAt > Date.now() ? `You have passes until ${day(passesEndAt)}` : 'You have no pass left'}. More are fetched while you read. Fetching them now tells the publisher that you are here.`,
        ),
        h('button', { type: 'button', onclick: () => this.act(topUp, 'quietly') }, 'Top up now'),
      ),
      folded(
        'Remove from this device',
        p(
          'Its seat stays taken. Only its passkey or recovery code brings it back, and the voucher link does not.',
        ),
        this.button('Remove', () => actions.remove(this.origin, subscription)),
      ),
    ];
  }

  private consents({ serviceId, plans, consent }: Subscription): Part[] {
    const attributes = Object.assign({}, ...plans.map((plan) => plan.attributes));
    return Object.entries(attributes).map(([name, value]) => {
      const checked = consent.includes(name);
      const next = checked ? consent.filter((each) => each !== name) : [...consent, name];
      const onchange = () => this.act(() => agent.setConsent(serviceId, next));
      return h(
        'label',
        {},
        h('input', { type: 'checkbox', checked, onchange }),
        ` Show ${name} (${value}) to pages that ask`,
      );
    });
  }

  private async redeem(code: string): Promise<void> {
    await actions.redeem(this.origin, code);
    this.redeemed = true;
  }

  private redeemWithPasskey(code: string): Promise<void> {
    // A try that went unanswered has settled the seed, so a new passkey would restore nothing.
    if (actions.backup()) return this.redeem(code);
    return this.withPasskey('create', async (recoveryCode) => {
      await actions.redeemWithPasskey(this.origin, code, recoveryCode);
      this.redeemed = true;
    });
  }

  private countDown(until: number): void {
    const seconds = h('span', { ariaLive: 'off' });
    this.news.replaceChildren('The last session has ended. The next can begin in ', seconds, '.');
    const tick = (): void => {
      seconds.replaceChildren(`${secondsUntil(until)} s`);
      if (Date.now() < until) this.countdown = window.setTimeout(tick, 500);
      else this.news.replaceChildren('Your next page starts a new session.');
    };
    tick();
  }

  private button(label: string, action: () => Promise<unknown>): HTMLElement {
    return h('button', { type: 'button', onclick: () => this.act(action) }, label);
  }

  private async withPasskey(
    use: PasskeyUse,
    next: (recoveryCode: string) => Promise<void>,
  ): Promise<void> {
    const site = new URL(this.origin).host;
    const found = await askPasskey(use, site).catch((error: Error) => {
      const inWindow = async () => next(await askInWindow(use, site));
      if (error.cause)
        this.news.replaceChildren(this.button('Try in a window of its own', inWindow));
      throw error;
    });
    await next(found);
  }

  private form(
    label: string,
    submit: string,
    action: (typed: string) => Promise<void>,
  ): HTMLElement {
    const input = h('input', { required: true, autocomplete: 'off', spellcheck: false });
    const onsubmit = (event: Event): void => {
      event.preventDefault();
      void this.act(() => action(input.value));
    };
    return h('form', { onsubmit }, h('label', {}, label, input), h('button', {}, submit));
  }

  /**
   * After a failure the controls stay as they are, with whatever was typed. Other tabs answer news
   * with a request in their session, so what names the reader is best done `quietly`.
   */
  private async act(action: () => Promise<unknown>, quietly?: 'quietly'): Promise<void> {
    if (this.controls.disabled) return;
    clearTimeout(this.countdown);
    const working = new Text('One moment…');
    this.problem.replaceChildren();
    this.news.replaceChildren(working);
    this.controls.disabled = true;
    this.report();
    try {
      await action();
      if (!quietly) changes.postMessage('changed');
      await this.render();
    } catch (cause) {
      this.problem.replaceChildren(
        (cause instanceof PasskeyError ? cause : asFault(cause)).message,
      );
      if (!this.controls.hasChildNodes()) await this.render();
    }
    working.remove();
    this.controls.disabled = false;
    this.report();
  }

  private report(): void {
    const { redeemed, controls } = this;
    tellPage({
      type: 'panel',
      height: document.body.offsetHeight + 1,
      busy: controls.disabled,
      redeemed,
      subscribed: this.isSubscribed,
    });
  }
}

export function showPanel(): void {
  addStyles(document, css);
  let panel: Panel | undefined;
  hearPage((message, origin) => {
    if (message.type !== 'voucher') return;
    panel ??= new Panel(origin);
    void panel.offer(message.code, message.redeem);
  });
  changes.addEventListener('message', () => panel?.render());
  tellPage({ type: 'ready', subscribed: false });
}
