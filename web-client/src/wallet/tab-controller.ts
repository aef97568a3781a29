// Runs in the hidden frame on a site's page. The policy (`step`) is a pure function that decides
// what this tab does. This turns browser events and the page's messages into its events, and
// carries out the effects that it returns. A top-up fetches more passes, and a re-up extends the
// session.

import { readDevice, writeDevice } from '../device.ts';
import { frameWindow, onPageMessage, postToPage } from '../frame-side.ts';
import type { Shown, ToFrame, ToPage } from '../messages.ts';
import { noticeOf } from '../policy/notice.ts';
import { nextTick, step } from '../policy/policy.ts';
import { type Effect, type Event, type Job, newTab, type Outcome } from '../policy/state.ts';
import { loadTexts } from '../texts.ts';
import { agent, changes, subscriptionAt } from './agent.ts';
import { faultOf, refineFault } from './faults.ts';
import { createLocalizer, type Localizer, textOf, viewOf } from './localize.ts';
import { ReupLock } from './reup-lock.ts';
import { TabSession } from './session.ts';
import { refuseIfTextWouldBeLost, switchIdentity } from './wipe.ts';

/** Pages are rarely open when a top-up is due. A missed one runs after a random delay with this mean. */
const CATCH_UP_MS = 120_000;

const loadLocalizer = async (): Promise<Localizer> =>
  createLocalizer(await loadTexts(), navigator.languages);

class TabController {
  private tab = newTab(frameWindow.anonpassStart?.generation ?? 0, Date.now());
  private readonly reupLock = new ReupLock((held) => this.dispatch({ type: 'lockChanged', held }));
  private readonly session: TabSession;
  private readonly events: Event[] = [];
  private timer?: number;
  /** What the page was last told to show, for each kind of message. */
  private readonly shown = new Map<ToPage['type'], string>();

  constructor(private readonly origin: string) {
    this.session = new TabSession(origin, (event) => this.dispatch(event));
  }

  async receive(message: ToFrame): Promise<void> {
    if (message.type === 'attend') this.dispatch({ type: 'page', page: message });
    if (message.type === 'act') this.dispatch({ type: 'action', action: message.action });
    if (message.type !== 'open') return;
    const { id, wanted, intent, askedAt = Date.now(), origins } = message;
    const listed = origins && (await subscriptionAt(this.origin).catch(() => undefined))?.origins;
    // A login cannot fix a broken image from another site.
    if (origins?.every((origin) => !listed?.includes(origin))) postToPage({ type: 'opened', id });
    else this.dispatch({ type: 'request', request: { id, wanted, intent, askedAt } });
  }

  /**
   * Runs the policy on an event. One that an effect raises is queued until this one is finished.
   */
  dispatch(event: Event): void {
    if (this.events.push(event) > 1) return;
    for (let next: Event | undefined = event; next; next = this.events[0]) {
      try {
        const { tab, effects } = step(this.tab, next, { now: Date.now(), device: readDevice() });
        this.tab = tab;
        for (const effect of effects) this.apply(effect);
      } catch (error) {
        // A script of the site can send a message that makes no sense.
        reportError(error);
      }
      this.events.shift();
    }
    const tickAt = nextTick(this.tab);
    clearTimeout(this.timer);
    if (tickAt)
      this.timer = window.setTimeout(() => this.dispatch({ type: 'tick' }), tickAt - Date.now());
    void this.updatePage();
  }

  private apply(effect: Effect): void {
    if (effect.type === 'run') void this.run(effect.id, effect.job);
    else if (effect.type === 'suspend') this.session.suspend();
    else if (effect.type === 'setLockPriority') void this.reupLock.setPriority(effect.lockPriority);
    else if (effect.type === 'store') writeDevice(effect.change);
    else if (effect.type === 'answer') void this.answer(effect.id, effect);
    else postToPage(effect);
  }

  private async run(id: number, job: Job): Promise<void> {
    const outcome = await this.perform(job).then(
      (shown): Outcome => ({ shown }),
      async (cause) => ({
        fault: refineFault(
          faultOf(cause),
          await subscriptionAt(this.origin).catch(() => undefined),
        ),
      }),
    );
    this.dispatch({ type: 'done', id, reupping: this.session.isReupping, ...outcome });
  }

  private async perform(job: Job): Promise<Shown | undefined> {
    if (job.type === 'open') return this.session.open(job.wanted, job.mode);
    if (job.type === 'topUp') {
      await agent.topUp(this.origin);
      changes.postMessage('changed');
    } else {
      if (!job.discardText) await refuseIfTextWouldBeLost();
      this.session.suspend();
      await switchIdentity(this.origin, job.to);
    }
    return undefined;
  }

  /**
   * Replies to one of the page's requests for a session, with any error in the reader's language.
   */
  private async answer(id: number, { shown, fault }: Outcome): Promise<void> {
    const message =
      fault && textOf(await loadLocalizer(), { topic: fault.code, params: fault.params });
    postToPage({
      type: 'opened',
      id,
      shown,
      fault: fault && { code: fault.code, message: message ?? '' },
    });
  }

  private async updatePage(): Promise<void> {
    const localizer = await loadLocalizer();
    const notice = noticeOf(this.tab);
    const text = readDevice().usingAccount ? undefined : localizer.t.lookUp('notice.form');
    this.show({ type: 'notice', notice: notice && viewOf(localizer, notice) });
    this.show({ type: 'formNote', text });
  }

  /**
   * Sends a message only if it differs from the last of its type, so that the page does not redraw.
   */
  private show(message: ToPage): void {
    const text = JSON.stringify(message);
    if (this.shown.get(message.type) !== text) postToPage(message);
    this.shown.set(message.type, text);
  }
}

export function startTabController(): void {
  let controller: TabController | undefined;
  const on = (target: EventTarget, type: string, event: Event): void =>
    target.addEventListener(type, () => controller?.dispatch(event));
  onPageMessage((message, origin) => {
    controller ??= new TabController(origin);
    void controller.receive(message);
  });
  on(window, 'storage', { type: 'tick' });
  on(window, 'online', { type: 'online' });
  on(window, 'pagehide', { type: 'away', away: true });
  on(document, 'freeze', { type: 'away', away: true });
  on(document, 'resume', { type: 'away', away: false });
  addEventListener(
    'pageshow',
    ({ persisted }) => persisted && controller?.dispatch({ type: 'away', away: false }),
  );
  on(changes, 'message', { type: 'walletChanged' });
  agent.keepToppedUp({
    catchUpMs: CATCH_UP_MS,
    onResult() {
      controller?.dispatch({ type: 'walletChanged' });
      changes.postMessage('changed');
    },
  });
}
