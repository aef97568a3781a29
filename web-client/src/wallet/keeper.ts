// The hidden frame that logs in for a page, and keeps the session and its cookie alive.

import { hasCode, PASSING_FAULTS } from '../../../agent/src/retry.ts';
import type { LiveState, Session, SessionState } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Fault, Intent, Wanted } from '../messages.ts';
import { agent, asFault, changes, hearPage, subscriptionAt, tellPage } from './agent.ts';
import { setCookie, setCookieIfAccepted } from './cookie.ts';
import { Turn } from './turn.ts';

/** Set while another device has the pass: until a person asks, no tab logs in. */
const YIELDED_KEY = 'anonpass-yielded';
const RETRY_MS = { idle: 1000, failed: 5000 };
/** A page is open too briefly to keep a top-up's appointment, so one that is missed is made up. */
const CATCH_UP_MS = 120_000;

class Keeper {
  private readonly turn = new Turn(() => this.settle());
  private session?: Session;
  private opening = 0;
  private cookie?: { key: string; set: Promise<void> };
  /** The cookie that was asked for beside the login, for every `open` that awaits that login. */
  private early?: { cookie: string; isSet: Promise<boolean> };
  private retry?: number;

  constructor(private readonly origin: string) {}

  attend(active: boolean): void {
    if (active) this.turn.take();
    else this.turn.release();
    this.settle();
  }

  /** The subscription or the session was changed in the panel. */
  restart(): void {
    this.session?.suspend();
    this.settle();
  }

  async open(wanted: Wanted, intent: Intent): Promise<LiveState> {
    if (intent === 'unasked' && localStorage.getItem(YIELDED_KEY))
      throw new AnonPassError('session_contested');
    const takeOver = intent === 'takeOver';
    const onLogin = (cookie: string): void => {
      if (this.session?.state.status === 'live') return;
      this.early = { cookie, isSet: setCookieIfAccepted(this.origin, cookie) };
    };
    this.opening++;
    try {
      const session = await this.findSession();
      const { plans, attributes } = wanted;
      const wasLive = session.state.status === 'live';
      const live = await session.open(
        { origin: this.origin, plans, attributes },
        { takeOver, onLogin },
      );
      if (!live.ending) localStorage.removeItem(YIELDED_KEY);
      // Whoever asks may have been refused, so the cookie is set again even if it should be there.
      if (wasLive) this.cookie = undefined;
      const set = this.setCookie(live);
      if (this.early?.cookie !== live.cookie || !(await this.early.isSet)) await set;
      return live;
    } finally {
      if (--this.opening === 0) this.early = undefined;
      if (!this.turn.held) this.settle();
    }
  }

  async explain(cause: unknown): Promise<Fault> {
    const { code, message } = asFault(cause);
    const curable = code === 'no_pass' || code === 'plan_required';
    const offered = curable && (await subscriptionAt(this.origin))?.offeredPlans.length;
    return {
      code,
      passing: isPassing(asFault(cause)),
      message: offered ? 'Your plan has changed. Accept the new one to go on.' : message,
    };
  }

  private settle(): void {
    clearTimeout(this.retry);
    if (this.opening > 0) return;
    if (!this.turn.held) this.session?.suspend();
    // A failure shows in the session's state, and matters once a page is refused.
    else this.open({}, 'unasked').catch(() => {});
  }

  private async findSession(): Promise<Session> {
    const subscription = await subscriptionAt(this.origin);
    if (!subscription) throw new AnonPassError('not_subscribed');
    const session = agent.session(subscription.serviceId);
    if (session !== this.session) session.onChange((state) => this.follow(state));
    this.session = session;
    return session;
  }

  private follow(state: SessionState): void {
    if (state.status === 'waiting') tellPage({ type: 'waiting', until: state.until });
    if (state.status === 'live') this.setCookie(state).catch(() => this.settleIn(RETRY_MS.idle));
    if (state.status === 'idle') this.settleIn(RETRY_MS.idle);
    const error = state.status === 'failed' ? state.error : state.status === 'live' && state.ending;
    if (hasCode(error, 'pass_in_use', 'session_contested')) {
      localStorage.setItem(YIELDED_KEY, 'yes');
      tellPage({ type: 'contested', fault: { code: error.code, message: error.message } });
    } else if (state.status === 'failed' && isPassing(state.error)) this.settleIn(RETRY_MS.failed);
  }

  private settleIn(milliseconds: number): void {
    clearTimeout(this.retry);
    this.retry = window.setTimeout(() => this.settle(), milliseconds);
  }

  private setCookie(live: LiveState): Promise<void> {
    // `until` is by the wall clock, so it wavers by a millisecond.
    const key = `${live.cookie} ${Math.round(live.until / 100)}`;
    if (this.cookie?.key !== key) {
      this.cookie = { key, set: setCookie(this.origin, live) };
      this.cookie.set.catch(() => {
        this.cookie = undefined;
      });
    }
    return this.cookie.set;
  }
}

const isPassing = (error: AnonPassError): boolean =>
  hasCode(
    error,
    ...PASSING_FAULTS,
    'session_ended',
    'time_inconsistent',
    'session_unknown',
    'epoch_out_of_range',
  );

export function keepSession(): void {
  let keeper: Keeper | undefined;
  hearPage((message, origin) => {
    keeper ??= new Keeper(origin);
    const current = keeper;
    if (message.type === 'attend') current.attend(message.active);
    if (message.type !== 'open') return;
    const { id, wanted, intent } = message;
    current.open(wanted, intent).then(
      ({ plan, disclosed, origins }) =>
        tellPage({ type: 'opened', id, shown: { plan, disclosed, origins } }),
      async (cause) => tellPage({ type: 'opened', id, fault: await current.explain(cause) }),
    );
  });
  changes.addEventListener('message', async () => {
    keeper?.restart();
    tellPage({ type: 'ready', subscribed: (await agent.subscriptions()).length > 0 });
  });
  // A page that holds a lock cannot be kept for the Back button.
  addEventListener('pagehide', () => keeper?.attend(false));
  agent.keepToppedUp({ catchUpMs: CATCH_UP_MS });
}
