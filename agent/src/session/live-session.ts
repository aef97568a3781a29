// One session, from its login until it lapses. An epoch is the unit of a session's time, and a pass
// has one token for each. A login or a re-up (a cheaper proof, for the next epoch) shows tokens to
// the auth server. That returns a ticket for those epochs, which the session delivers to each
// origin's gateway.

import { epochAt, epochStart, periodOf } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { toBase64url } from '../../../common/src/schemas.ts';
import { randomBetween, sleep } from '../context.ts';
import { meets } from '../refusal.ts';
import { hasCode, retry } from '../retry.ts';
import { Stop } from '../stop.ts';
import type { Demand, LiveState } from '../types.ts';
import type { EpochClaim, StoredSession } from '../wallet-format.ts';
import type { AuthLink, ProofRequest, SessionRun } from './auth-link.ts';
import {
  dropUngrantedClaims,
  isShownElsewhere,
  ownSession,
  reserve,
  runningSession,
} from './claims.ts';
import { lastOffset, recordClockOffset, recordSessionStart } from './departure.ts';
import { TIME_TOLERANCE_MS } from './service-time.ts';
import { chooseTerms, sameTerms } from './terms.ts';
import { TicketSender } from './ticket-sender.ts';
import type { WalletView } from './view.ts';
import { areApproved, checkNotStopped } from './visit.ts';

const SECRET_BYTES = 32;
/** Re-ups fall in this first part of an epoch, which leaves the rest for retries. */
const REUP_WINDOW = 4 / 5;
const LATE_REUP_MS = 1000;
/** A login with less than this part of its epoch left covers the next one too. */
const LATE_LOGIN = 2 / 5;
/**
 * A change of plan or attributes can take this many epochs: the current one, the one already
 * claimed, and one more if a re-up claims it first.
 */
const UPGRADE_EPOCHS = 3;

type GrantedClaim = EpochClaim & { ticket: string; disclosed: Record<string, string> };

export class LiveSession {
  /** The claims that have a ticket, in order of epoch. */
  private granted: GrantedClaim[] = [];
  /** Why the session re-ups no more. It stays live until its last ticket runs out. */
  private ending?: AnonPassError;
  /** When the plan or attributes that a caller waits for may start, by the service's clock. */
  private upgradeAt?: number;
  /** The server lost this session's records, so the next request must be a login, not a re-up. */
  private serverLostSession = false;
  private readonly ticketSender: TicketSender;

  private constructor(
    private readonly run: SessionRun,
    private readonly link: AuthLink,
    readonly secret: string,
    private readonly resumed: boolean,
    private readonly onChange: () => void,
  ) {
    this.ticketSender = new TicketSender(run.context, link.channel, run.signal, link.time);
  }

  /**
   * Resumes the session `resume`, joins one that another process is running, or starts a new one.
   * If an earlier session has shown this epoch's token, it sends nothing, and returns the
   * milliseconds to wait for an unused token. It returns 0 if the wallet's session has changed since
   * the caller looked at it, and the caller must then look again.
   */
  static async begin(
    run: SessionRun,
    link: AuthLink,
    demand: Demand,
    { resume, onChange }: { resume?: string; onChange: () => void },
  ): Promise<LiveSession | number> {
    const { context, signal } = run;
    const { plans } = link.service;
    const begun = await context.wallet.update((view) => {
      signal.throwIfAborted();
      checkNotStopped(view);
      const now = link.time.now();
      const epoch = epochAt(view, now);
      const stored = view.session;
      // Claims this far ahead were made under a wrong clock that has since been corrected.
      if (stored?.claims.every((claim) => claim.epoch > epoch + 1)) stored.claims = [];
      const running = runningSession(view, epoch);
      if (running && run.mayJoin(running.secret)) {
        recordClockOffset(context, view, link.time.earliest(), true);
        recordSessionStart(context, view);
        return { secret: running.secret, resumed: true };
      }
      // Another process has begun or ended a session since the caller looked at the wallet.
      if (stored?.secret !== resume) return 0;
      if (isShownElsewhere(view, undefined, epoch)) {
        // The wallet already waited for an unused token before connecting, so the service's time is
        // unexpected. If it is far off, stop: waiting again would silently tell the service when
        // the last visit ended.
        const clockDifference = Math.abs(context.clock.wall() + lastOffset(view) - now);
        if (clockDifference > TIME_TOLERANCE_MS + link.time.roundTrip)
          throw new Stop('time_ran_backwards');
        return view.shownUntil(now + 1) - now;
      }
      // Another device has asked for the pass, so this session may not go on into a new epoch.
      if (stored?.contested) return 0;
      const terms = chooseTerms(view, plans, periodOf(view, epoch), demand, stored?.terms);
      const secret = resume ?? toBase64url(context.random(SECRET_BYTES));
      view.session = { secret, terms, claims: [] };
      recordClockOffset(context, view, link.time.earliest(), true);
      recordSessionStart(context, view);
      // Reserve all of the login's epochs now. If this epoch ended before the next wallet write,
      // another process would take the session for finished, and replace it.
      reserveLogin(view, link, view.session, epoch);
      return { secret, resumed: resume !== undefined };
    });
    if (typeof begun === 'number') return begun;
    const session = new LiveSession(run, link, begun.secret, begun.resumed, onChange);
    await retry(context, () => session.logIn(), { alsoOn: ['epoch_out_of_range'], signal });
    return session;
  }

  get state(): LiveState {
    const { plan, disclosed } = this.current() ?? this.last();
    const { link, upgradeAt, ending } = this;
    return {
      status: 'live',
      cookie: this.secret,
      origins: link.service.origins,
      accountPaths: link.service.accountPaths ?? [],
      resumed: this.resumed,
      plan,
      disclosed,
      until: link.time.toWall(this.lapsesAt()),
      ...(upgradeAt && { upgradeAt: link.time.toWall(upgradeAt) }),
      ...(ending && { ending }),
    };
  }

  /** Whether the device slept, or stalled, past the point at which the session could go on. */
  wasInterrupted(): boolean {
    return this.link.time.slept() || this.timeLeft() <= 0;
  }

  /** Waits until the gateway at the demand's origin would let this session in. */
  async waitUntilMet(demand: Demand, approved?: readonly string[]): Promise<LiveState> {
    const { origins } = this.link.service;
    if (!areApproved(origins, approved))
      throw new AnonPassError('origins_unapproved', undefined, { origins });
    if (!origins.includes(demand.origin)) throw new AnonPassError('origin_not_listed');
    for (let waited = 0; ; waited++) {
      const current = this.current();
      if (current && meets(current, demand)) break;
      if (this.ending) throw this.ending;
      if (waited > UPGRADE_EPOCHS) throw new AnonPassError('plan_required');
      await this.awaitEpochWith(demand);
    }
    await this.ticketSender.ensureDelivered(demand.origin, this.tickets());
    return this.state;
  }

  /** Re-ups once an epoch. Returns if the device slept, and otherwise throws why it had to stop. */
  async keepAlive(): Promise<void> {
    const { context, signal } = this.run;
    for (;;) {
      const start = epochStart(this.link.service, this.last().epoch);
      const earliest = Math.max(start, this.link.time.now());
      // On a slow link, leave enough of the epoch to connect, re-up and deliver the ticket.
      const reupWindowMs = Math.min(
        REUP_WINDOW * this.epochMs(),
        this.epochMs() - this.link.time.timeout(0),
      );
      const latest = Math.max(earliest, start + reupWindowMs);
      await this.sleepUntil(randomBetween(context, earliest, latest));
      if (this.wasInterrupted()) return;
      try {
        const alsoOn = ['session_unknown', 'epoch_out_of_range', 'key_unknown'] as const;
        const timeLeft = () => this.timeLeft();
        await retry(context, () => this.extend(), { alsoOn, timeLeft, signal });
        this.onChange();
      } catch (error) {
        if (!(error instanceof AnonPassError) || signal.aborted) throw error;
        if (this.link.time.slept()) return;
        if (!hasCode(error as unknown, 'time_inconsistent', 'session_ended'))
          await this.stopRenewing(error);
        throw error;
      }
    }
  }

  private async logIn(): Promise<void> {
    const proofRequest = await this.updateSession((session, view) => {
      // A process whose clock runs a little ahead may have begun with the next epoch.
      const firstEpoch = Math.max(this.link.epoch(), session.claims[0]?.epoch ?? 0);
      return reserveLogin(view, this.link, session, firstEpoch);
    });
    await this.obtainTicket(proofRequest && { ...proofRequest, kind: 'login', timeoutMs: 10_000 });
  }

  /**
   * Gets a ticket for one more epoch. That takes a re-up, or a login if the pass or the disclosed
   * attributes change, or if the server has forgotten the session.
   */
  private async extend(): Promise<void> {
    if (this.link.time.slept()) throw new AnonPassError('session_ended');
    const { service, time } = this.link;
    const last = this.last();
    const lastEpoch = last.epoch + 1;
    const period = periodOf(service, lastEpoch);
    const isNewPeriod = period !== periodOf(service, last.epoch);
    if (isNewPeriod) await this.link.refresh(period);
    const next = await this.updateSession((session, view) => {
      // `awaited`: another process on this wallet is waiting to start a new identity.
      if (session.awaited && this.run.options.isIdle?.()) throw new AnonPassError('session_ended');
      return reserve(view, this.link.service.plans, session, lastEpoch, time.earliest());
    });
    const sameTermsAndPeriod = sameTerms(last, next) && !isNewPeriod;
    const isReup = sameTermsAndPeriod && !this.serverLostSession;
    const includesLastEpoch = sameTermsAndPeriod && last.epoch >= this.link.epoch();
    const proofRequest = {
      kind: isReup ? ('reup' as const) : ('login' as const),
      terms: next,
      firstEpoch: isReup || includesLastEpoch ? last.epoch : lastEpoch,
      lastEpoch,
      // Short enough to try another replica before the lapse.
      timeoutMs: Math.min(Math.max((this.lapsesAt() - this.link.time.now()) / 2, 1000), 5000),
    };
    try {
      await this.obtainTicket(next.ticket ? undefined : proofRequest, () => this.timeLeft());
      this.serverLostSession = false;
    } catch (error) {
      this.serverLostSession ||= hasCode(error, 'session_unknown');
      throw error;
    }
  }

  /**
   * Gets a ticket and delivers it to every origin. With no `proofRequest`, another process has
   * already stored the ticket in the wallet. `timeLeft` is given for a renewal, and left out for
   * the session's first login.
   */
  private async obtainTicket(
    proofRequest: Omit<ProofRequest, 'secret'> | undefined,
    timeLeft?: () => number,
  ): Promise<void> {
    const grant = proofRequest && {
      ...proofRequest,
      ...(await this.link.sendProof({ ...proofRequest, secret: this.secret })),
    };
    this.granted = await this.updateSession((session, view) => {
      for (const claim of session.claims) {
        if (grant && claim.epoch >= grant.firstEpoch && claim.epoch <= grant.lastEpoch)
          claim.ticket = grant.ticket;
      }
      return grantedClaims(view, session);
    });
    const { origins, authUrl } = this.link.service;
    if (grant?.delivered) this.ticketSender.markDelivered(authUrl);
    const waiting = origins.filter((origin) => !(grant?.delivered && origin === authUrl));
    const delivering = this.ticketSender.deliverToAll(
      waiting,
      grant ? [grant.ticket] : this.tickets(),
      timeLeft,
    );
    // A login waits for delivery, as the page needs its media origins at once. A re-up does not, so
    // that a slow origin cannot delay the next one.
    if (!timeLeft) await delivering;
  }

  /** Switches to terms that meet the demand from the next epoch on, and waits for that epoch. */
  private async awaitEpochWith(demand: Demand): Promise<void> {
    const next = epochAt(this.link.service, this.link.time.now()) + 1;
    const start = epochStart(this.link.service, next);
    if (meets(this.last(), demand) && this.last().epoch < next) {
      // The session has just lapsed, and its re-up is still in flight.
      return this.sleepUntil(Math.min(start, this.link.time.now() + LATE_REUP_MS));
    }
    const period = periodOf(this.link.service, next);
    await this.link.refresh(period);
    await this.updateSession((session, view) => {
      session.terms = chooseTerms(view, this.link.service.plans, period, demand, session.terms);
    });
    const nextClaim = this.granted.find(({ epoch }) => epoch === next);
    this.upgradeAt = nextClaim && !meets(nextClaim, demand) ? start + this.epochMs() : start;
    this.onChange();
    await this.sleepUntil(start);
    this.upgradeAt = undefined;
    this.onChange();
  }

  /** Stops re-upping, and waits while the session uses the epochs that it already holds. */
  private async stopRenewing(reason: AnonPassError): Promise<void> {
    this.ending = reason;
    if (hasCode(reason, 'session_contested', 'pass_in_use'))
      await this.updateSession(dropUngrantedClaims);
    if (this.link.time.now() < this.lapsesAt()) this.onChange();
    await this.sleepUntil(this.lapsesAt());
  }

  /** Changes the stored session, and throws if another process has ended it. */
  private updateSession<Result>(
    change: (session: StoredSession, view: WalletView) => Result,
  ): Promise<Result> {
    const { context, signal } = this.run;
    return context.wallet.update((view) => {
      signal.throwIfAborted();
      const session = ownSession(view, this.secret);
      recordClockOffset(context, view, this.link.time.earliest(), false);
      return change(session, view);
    });
  }

  private current(): GrantedClaim | undefined {
    const now = epochAt(this.link.service, this.link.time.now());
    return this.granted.find(({ epoch }) => epoch === now);
  }

  private last(): GrantedClaim {
    const last = this.granted.at(-1);
    if (!last) throw new AnonPassError('session_ended');
    return last;
  }

  /** The tickets that are still valid or, if all have expired, the last one. */
  private tickets(): string[] {
    const from = Math.min(epochAt(this.link.service, this.link.time.now()), this.last().epoch);
    return [
      ...new Set(this.granted.filter(({ epoch }) => epoch >= from).map(({ ticket }) => ticket)),
    ];
  }

  private epochMs(): number {
    return epochStart(this.link.service, 1);
  }

  /** By the service's clock. */
  private lapsesAt(): number {
    return epochStart(this.link.service, this.last().epoch + 1);
  }

  /**
   * The time left for retries. It runs slightly past the lapse, within the margin that servers give
   * for clock differences.
   */
  private timeLeft(): number {
    const grace = Math.min(LATE_REUP_MS, 0.4 * this.epochMs());
    return this.lapsesAt() + grace - this.link.time.now();
  }

  private async sleepUntil(serviceTime: number): Promise<void> {
    // Timers may fire a little early.
    do await sleep(this.run.context, serviceTime - this.link.time.now(), this.run.signal);
    while (this.link.time.now() < serviceTime);
  }
}

/**
 * Reserves the epochs of a login: `firstEpoch`, and the next too if there would be no time to re-up
 * and the same pass and terms can cover it. Returns undefined if `firstEpoch` has a ticket already.
 */
function reserveLogin(
  view: WalletView,
  { service, time }: AuthLink,
  session: StoredSession,
  firstEpoch: number,
): Pick<ProofRequest, 'terms' | 'firstEpoch' | 'lastEpoch'> | undefined {
  const first = reserve(view, service.plans, session, firstEpoch, time.earliest());
  if (first.ticket) return undefined;
  const left = epochStart(service, firstEpoch + 1) - time.now();
  const isLateInEpoch =
    left < Math.max(LATE_LOGIN * epochStart(service, 1), 1000 + 2 * time.roundTrip);
  const coversNext =
    isLateInEpoch &&
    periodOf(service, firstEpoch + 1) === periodOf(service, firstEpoch) &&
    !session.contested &&
    !isShownElsewhere(view, session, firstEpoch + 1) &&
    sameTerms(first, reserve(view, service.plans, session, firstEpoch + 1, time.earliest()));
  return { terms: first, firstEpoch, lastEpoch: firstEpoch + Number(coversNext) };
}

/** The session's epochs that have a ticket, each with the attribute values that it discloses. */
function grantedClaims(view: WalletView, session: StoredSession): GrantedClaim[] {
  return session.claims.flatMap(({ ticket, ...claim }) => {
    if (!ticket) return [];
    const attributes = view.passFor(claim.plan, periodOf(view, claim.epoch))?.attributes ?? {};
    const shown = Object.entries(attributes).filter(([name]) => claim.disclose.includes(name));
    return [{ ...claim, ticket, disclosed: Object.fromEntries(shown) }];
  });
}
