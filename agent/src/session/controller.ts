// Starts, resumes and ends the sessions of one device at one service, one at a time. A session
// lasts for whole epochs (fixed spans of time). A new one waits until the last has ended, so that
// the service can't link the two.

import { epochStart, periodAt } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { randomBetween, sleep } from '../context.ts';
import { hasCode } from '../retry.ts';
import { isStop } from '../stop.ts';
import type { Channel, Demand, LiveState, OpenOptions, Session, SessionState } from '../types.ts';
import { AuthLink, type SessionRun } from './auth-link.ts';
import { decideStart, endSession, lastOffset, recordDeparture } from './departure.ts';
import { LiveSession } from './live-session.ts';
import { TIME_TOLERANCE_MS } from './service-time.ts';
import type { SessionContext, WalletView } from './view.ts';
import { checkMayConnect, checkNotStopped } from './visit.ts';

/** Enough retries to outlast another device that holds the default maximum of epochs ahead. */
const MAX_REFUSALS = 8;
const MAX_INTERRUPTIONS = 2;

type WaitReason = Extract<SessionState, { status: 'waiting' }>['reason'];

type OpenRequest = Pick<SessionRun, 'options' | 'mayJoin'>;

interface Attempt {
  readonly controller: AbortController;
  readonly ready: Promise<LiveSession>;
  live?: LiveSession;
  /** It stopped because the device slept or stalled, and not because anyone ended it. */
  interrupted?: boolean;
}

export class SessionController implements Session {
  state: SessionState = { status: 'idle' };
  private attempt?: Attempt;
  /** The wallet write of the last `end` or `leave`, which the next login must come after. */
  private lastWrite: Promise<unknown> = Promise.resolve();
  private readonly listeners = new Set<(state: SessionState) => void>();

  constructor(private readonly context: SessionContext) {}

  onChange(listener: (state: SessionState) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /**
   * Returns once a session meets the demand. Starts again, up to `MAX_INTERRUPTIONS` times, if the
   * device slept in the meantime. With `fresh`, it does not resume the session in the wallet.
   */
  async open(demand: Demand, options: OpenOptions = {}): Promise<LiveState> {
    let interruptedSecret: string | undefined;
    const mayJoin = (secret: string): boolean => !options.fresh || secret === interruptedSecret;
    for (let interruptions = 0; ; interruptions++) {
      const attempt = this.attemptFor(demand, { options, mayJoin });
      try {
        return await (await attempt.ready).waitUntilMet(demand, options.approved);
      } catch (error) {
        if (!attempt.interrupted || interruptions === MAX_INTERRUPTIONS) throw error;
        // With `fresh`, the interrupted session is already the new identity, so it may be resumed.
        interruptedSecret = attempt.live?.secret;
      }
    }
  }

  /** Returns the running attempt for callers to share, or starts a new one. */
  private attemptFor(demand: Demand, request: OpenRequest): Attempt {
    const { options } = request;
    const { state } = this;
    if (
      state.status === 'failed' &&
      state.error.code === 'session_contested' &&
      !options.takeOver
    ) {
      throw state.error;
    }
    const mustEndCurrent =
      state.status === 'live' && (options.fresh || (options.takeOver && state.ending));
    if (mustEndCurrent) this.end().catch(() => {});
    else if (this.attempt?.live?.wasInterrupted()) this.interrupt(this.attempt);
    this.attempt ??= this.start(demand, request);
    return this.attempt;
  }

  async leave(lastContact = this.context.clock.wall()): Promise<number> {
    this.suspend();
    const readyAt = await this.updateWallet((view) =>
      recordDeparture(this.context, view, lastContact),
    );
    return readyAt ?? lastContact;
  }

  end(lastContact = this.context.clock.wall()): Promise<void> {
    this.suspend();
    return this.updateWallet((view) => {
      recordDeparture(this.context, view, lastContact);
      endSession(this.context, view);
    });
  }

  suspend(): void {
    this.close({ status: 'idle' });
  }

  clearStop(): Promise<void> {
    const { state } = this;
    const error = state.status === 'failed' ? state.error : state.status === 'live' && state.ending;
    if (isStop(error)) this.suspend();
    return this.updateWallet((view) => {
      view.stop = undefined;
    });
  }

  private interrupt(attempt: Attempt): void {
    attempt.interrupted = true;
    this.suspend();
  }

  /** Logs in, and then keeps the session alive in the background and publishes how it ends. */
  private start(demand: Demand, request: OpenRequest): Attempt {
    const { context } = this;
    const controller = new AbortController();
    const { signal } = controller;
    const passes = context.wallet.openPasses();
    signal.addEventListener('abort', () => passes.wipe());
    const run: SessionRun = { context, origin: demand.origin, ...request, passes, signal };
    const attempt: Attempt = { controller, ready: this.logIn(run, demand) };

    attempt.ready
      .then(async (live) => {
        signal.throwIfAborted();
        attempt.live = live;
        this.publish(live.state);
        await live.keepAlive();
        signal.throwIfAborted();
        this.interrupt(attempt);
      })
      .catch((cause: unknown) => {
        if (signal.aborted) return;
        if (hasCode(cause, 'time_inconsistent')) this.forgetSession().catch(() => {});
        const error =
          cause instanceof AnonPassError
            ? cause
            : new AnonPassError('device_error', undefined, { cause });
        this.close(
          error.code === 'session_ended' ? { status: 'idle' } : { status: 'failed', error },
        );
      });
    return attempt;
  }

  /**
   * Waits for any earlier session to end, connects and logs in. With `takeOver`, it tries again
   * while another device has the pass, up to `MAX_REFUSALS` times in all.
   */
  private async logIn(run: SessionRun, demand: Demand): Promise<LiveSession> {
    const { context, origin, options, passes, signal } = run;
    await this.lastWrite;
    const view = await context.wallet.read();
    const onChange = (): void => {
      if (!signal.aborted && this.attempt?.live) this.publish(this.attempt.live.state);
    };

    let reason: WaitReason = 'new_identity';
    for (let refusals = 0; ; ) {
      const resume = await this.waitOutLastSession(run, reason);
      signal.throwIfAborted();
      this.publish({ status: 'connecting' });
      const channel = await context.openChannel({ kind: 'session', origin });
      const close = closeWith(channel, signal);
      try {
        signal.throwIfAborted();
        const likelyPeriod = periodAt(view, context.clock.wall() + lastOffset(view));
        const [link] = await Promise.all([
          AuthLink.connect(run, channel),
          passes.prepare(likelyPeriod, signal),
        ]);
        const begin = () => LiveSession.begin(run, link, demand, { resume, onChange });
        let sessionOrWaitMs = await begin();
        if (typeof sessionOrWaitMs === 'number' && sessionOrWaitMs <= TIME_TOLERANCE_MS) {
          // The wallet's estimate of the service's time was slightly ahead, so wait the difference.
          await sleep(context, sessionOrWaitMs, signal);
          sessionOrWaitMs = await begin();
        }
        if (sessionOrWaitMs instanceof LiveSession) return sessionOrWaitMs;
        // An earlier session has used this epoch. The random delay hides when that session ended.
        close();
        const delay = randomBetween(context, 0, epochStart(view, 1));
        if (sessionOrWaitMs > 0) await this.wait(run, sessionOrWaitMs + delay, reason);
      } catch (error) {
        close();
        signal.throwIfAborted();
        if (!options.takeOver || !hasCode(error, 'pass_in_use')) throw error;
        // The refusal tied this session to the other device's, so the next try is a new one.
        await this.forgetSession();
        reason = 'pass_in_use';
        if (++refusals === MAX_REFUSALS) throw error;
      }
    }
  }

  /** Returns the secret of the session to resume, or waits until a new session may begin. */
  private async waitOutLastSession(
    run: SessionRun,
    reason: WaitReason,
  ): Promise<string | undefined> {
    const { context, origin, options, signal } = run;
    for (;;) {
      const { resume, wait, falseTime } = await context.wallet.update((view) => {
        signal.throwIfAborted();
        checkNotStopped(view);
        const start = decideStart(context, view, run.mayJoin);
        if (start.wait === 0) checkMayConnect(view, origin, options);
        return start;
      });
      if (wait === 0) return resume;
      await this.wait(run, wait, reason, falseTime);
    }
  }

  /** Sleeps, and tells listeners why and until when. */
  private wait(
    { context, signal }: SessionRun,
    milliseconds: number,
    reason: WaitReason,
    falseTime = false,
  ): Promise<void> {
    signal.throwIfAborted();
    this.publish({
      status: 'waiting',
      reason,
      until: Math.round(context.clock.wall() + milliseconds),
      ...(falseTime && { falseTime }),
    });
    return sleep(context, milliseconds, signal);
  }

  private forgetSession(): Promise<void> {
    return this.updateWallet((view) => endSession(this.context, view));
  }

  /** Does nothing if the subscription has been removed. */
  private updateWallet<Result>(change: (view: WalletView) => Result): Promise<Result | undefined> {
    const recorded = this.context.wallet.update(change).catch((error: unknown) => {
      if (!hasCode(error, 'not_subscribed')) throw error;
      return undefined;
    });
    this.lastWrite = recorded.catch(() => {});
    return recorded;
  }

  /** Aborts the running attempt, which closes its channel and wipes its pass. */
  private close(state: SessionState): void {
    this.attempt?.controller.abort(
      state.status === 'failed' ? state.error : new AnonPassError('session_ended'),
    );
    this.attempt = undefined;
    if (state.status !== this.state.status) this.publish(state);
  }

  private publish(state: SessionState): void {
    this.state = state;
    for (const listener of this.listeners) listener(state);
  }
}

/** Closes a channel once: when told to, or when the signal aborts. */
function closeWith(channel: Channel, signal: AbortSignal): () => void {
  let open = true;
  const close = (): void => {
    if (open) channel.close();
    open = false;
  };
  signal.addEventListener('abort', close, { once: true });
  return close;
}
