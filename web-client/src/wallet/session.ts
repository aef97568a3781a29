// Runs the agent's session for one tab, and keeps the session's cookie in step with it.
//
// A re-up extends the session by one epoch. To suspend is to stop re-upping in this tab, without
// ending the session. To wipe is to clear the site's cookies, so that they can't link two visits.

import { isDisputed } from '../../../agent/src/client-rules.ts';
import type { LiveState, Session, SessionState } from '../../../agent/src/types.ts';
import type { Shown, Wanted } from '../messages.ts';
import type { Event, OpenMode } from '../policy/state.ts';
import { agent, subscriptionAt } from './agent.ts';
import { setCookie, setCookieIfAccepted } from './cookie.ts';
import { ClientError, faultOf } from './faults.ts';
import { prepareCookies } from './wipe.ts';

export class TabSession {
  private session?: Session;
  /** The `open` call in progress. That call compares it with its own, to notice a `suspend`. */
  private opening?: { readonly mode: OpenMode };
  /** The gateway demanded a wipe, so the site's cookies must be checked even before a resume. */
  private mustPrepare = false;
  private isSuspending = false;

  constructor(
    private readonly origin: string,
    private readonly report: (event: Event) => void,
  ) {}

  get isReupping(): boolean {
    return this.session?.state.status === 'live';
  }

  /** The state change that this causes is not reported, since the caller asked for it. */
  suspend(): void {
    this.opening = undefined;
    this.isSuspending = true;
    this.session?.suspend();
    this.isSuspending = false;
  }

  /**
   * Wipes if needed, logs in or resumes, and sets the cookie. Returns what the site is shown. In
   * the modes `yield` and `resume` the login `yields`: it fails rather than stop another device.
   */
  async open({ plans, attributes }: Wanted, mode: OpenMode): Promise<Shown> {
    const opening = { mode };
    this.opening = opening;
    try {
      const { origin } = this;
      const subscription = await subscriptionAt(origin);
      if (!subscription) throw new ClientError('not_subscribed');
      if (mode !== 'resume' || this.mustPrepare)
        await prepareCookies(origin, subscription.origins, mode === 'takeOver');
      this.mustPrepare = false;
      if (this.opening !== opening) throw new ClientError('session_ended');

      const session = agent.session(subscription.serviceId);
      if (session !== this.session) session.onChange((state) => this.onStateChange(state));
      this.session = session;
      // Request the cookie in parallel with the login, which saves a round trip if it works.
      let earlyCookie: { secret: string; isSet: Promise<boolean> } | undefined;
      const onLogin = (secret: string): void => {
        if (this.opening === opening)
          earlyCookie = { secret, isSet: setCookieIfAccepted(origin, secret) };
      };
      const options = {
        takeOver: mode === 'takeOver',
        yields: mode === 'yield' || mode === 'resume',
        onLogin,
      };
      const live = await session.open({ origin, plans, attributes }, options);
      // Always set the cookie: the browser may have lost it although the session is still running.
      const settingCookie = this.setCookie(live);
      settingCookie.catch(() => {});
      if (earlyCookie?.secret !== live.cookie || !(await earlyCookie.isSet)) await settingCookie;
      return { plan: live.plan, disclosed: live.disclosed, origins: live.origins };
    } finally {
      if (this.opening === opening) this.opening = undefined;
    }
  }

  /**
   * Reports the agent's state to the tab's policy, and extends the cookie after each re-up. A live
   * session with `ending` re-ups no more, and is about to fail with that error.
   */
  private onStateChange(state: SessionState): void {
    if (this.isSuspending) return;
    if (state.status === 'waiting') {
      // The session that was to be resumed is over, and nobody has asked for another.
      if (this.opening?.mode === 'resume') this.suspend();
      else this.report({ type: 'waiting', until: state.until });
    } else if (state.status === 'live') {
      if (state.ending && isDisputed(state.ending))
        this.report({ type: 'sessionStopped', fault: faultOf(state.ending) });
      // While a page waits for another plan, the session goes on re-upping.
      else if (!this.opening || state.upgradeAt) this.setCookie(state, true).catch(() => {});
    } else if (state.status === 'failed') {
      this.report({ type: 'sessionStopped', fault: faultOf(state.error) });
    } else if (state.status === 'idle') this.report({ type: 'sessionStopped' });
  }

  /** A session without its cookie is of no use, so it is stopped, and the policy starts it again. */
  private async setCookie(live: LiveState, afterReup = false): Promise<void> {
    await setCookie(this.origin, live, afterReup).catch((cause: unknown) => {
      this.mustPrepare = faultOf(cause).code === 'wipe_required';
      this.suspend();
      this.report({ type: 'sessionStopped' });
      throw cause;
    });
  }
}
