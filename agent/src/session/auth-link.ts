// One session's connection to the auth server. It has its own channel, copy of the service's
// directory and clock, so that it shares nothing with another session. A login proves that the
// wallet has a pass, and a re-up extends the session by one epoch (its unit of time).

import { sha256 } from '@noble/hashes/sha2.js';
import type { Plan, Service } from '../../../common/src/directory.ts';
import { epochAt, periodOf } from '../../../common/src/epochs.ts';
import { BINARY_TYPE, GrantReply, ROUTES } from '../../../common/src/http.ts';
import { fromBase64url } from '../../../common/src/schemas.ts';
import { ENTROPY_BYTES } from '../context.ts';
import { asSeenFrom } from '../onions.ts';
import { fetchDirectory, fetchMirror, readReply, send } from '../requests.ts';
import { retry } from '../retry.ts';
import { Stop } from '../stop.ts';
import type { Channel, OpenOptions } from '../types.ts';
import type { Terms } from '../wallet-format.ts';
import { fetchTimedDirectory } from './directory.ts';
import {
  checkAddressesAreMirrored,
  checkPassIsMirrored,
  checkPassIsPublished,
} from './key-consistency.ts';
import { askTime, hasPreciseTime, readingOf, ServiceTime } from './service-time.ts';
import type { OpenPasses, PassInfo, SessionContext, WalletView } from './view.ts';
import { checkNotStopped, checkVisitDirectory, checkVisitTime } from './visit.ts';

/** A visit that lasts for many periods needs only its latest passes. */
const MAX_KEY_IDS = 32;

/** What one `open` and the re-ups after it share. Aborting `signal` stops all of it. */
export interface SessionRun {
  readonly context: SessionContext;
  readonly origin: string;
  readonly options: OpenOptions;
  /** Whether this run may resume the stored session that has this secret. */
  readonly mayJoin: (secret: string) => boolean;
  readonly passes: OpenPasses;
  readonly signal: AbortSignal;
}

export interface ProofRequest {
  readonly kind: 'login' | 'reup';
  readonly secret: string;
  readonly terms: Terms;
  readonly firstEpoch: number;
  readonly lastEpoch: number;
  readonly timeoutMs: number;
}

export class AuthLink {
  private latestServiceTime = 0;
  private refreshed: { readonly epoch: number; readonly done: Promise<void> };
  /** By key id: the plan of each pass that was found in this link's directory. */
  private readonly plans = new Map<string, Plan>();

  private constructor(
    private readonly run: SessionRun,
    readonly channel: Channel,
    readonly time: ServiceTime,
    public service: Service,
  ) {
    this.refreshed = { epoch: this.epoch(), done: Promise.resolve() };
  }

  /** Fetches the directory and the service's time, and checks both against the wallet. */
  static async connect(run: SessionRun, channel: Channel): Promise<AuthLink> {
    const { context, origin, options, signal } = run;
    const { clock, wallet } = context;
    const fetchService = () => fetchTimedDirectory(context, channel, origin);
    const { first, service } = await retry(context, fetchService, { signal });
    const checkVisit = (view: WalletView) => {
      signal.throwIfAborted();
      return checkVisitDirectory(context, view, service, options.approved);
    };

    let timeReply = first;
    if (service.authUrl !== origin || !hasPreciseTime(first, service)) {
      // The directory is checked before anything is sent to the auth server that it names.
      await wallet.update(checkVisit);
      timeReply = await retry(context, () => askTime(clock, channel, service.authUrl), { signal });
    }
    const reading = readingOf(clock, timeReply);
    const origins = await wallet.update((view) => {
      const visit = checkVisit(view);
      checkVisitTime(context, view, visit, reading);
      // An origin that was added during this visit is ignored until the next visit.
      return service.origins.filter((each) => visit.origins.includes(each));
    });
    return new AuthLink(run, channel, new ServiceTime(clock, reading), { ...service, origins });
  }

  /** The current epoch, or the next one if a replica with a fast clock has reported it. */
  epoch(): number {
    return epochAt(this.service, Math.max(this.time.now(), this.latestServiceTime));
  }

  /**
   * Fetches the directory again for new keys and plans, at most once an epoch while the copy has a
   * key for `period` or later. If that fails, the old copy is used as long as it has such a key.
   */
  async refresh(period: number): Promise<void> {
    const { serviceId } = this.service;
    const hasKeyForPeriod = (): boolean =>
      this.service.issuerKeys.some((key) => key.period >= period);
    if (this.refreshed.epoch < this.epoch() || !hasKeyForPeriod()) {
      const done = fetchDirectory(this.run.context, this.channel, this.run.origin, serviceId).then(
        ({ plans, issuerKeys, accountPaths }) => {
          this.service = { ...this.service, plans, issuerKeys, accountPaths };
        },
      );
      this.refreshed = { epoch: this.epoch(), done };
    }
    await this.refreshed.done.catch((error: unknown) => {
      if (!hasKeyForPeriod()) throw error;
    });
  }

  /** Sends a login or re-up. The caller must first have reserved its epochs in the wallet. */
  async sendProof({
    kind,
    secret,
    terms,
    firstEpoch,
    lastEpoch,
    timeoutMs,
  }: ProofRequest): Promise<GrantReply> {
    const { context, options, passes, signal } = this.run;
    const { pass, plan } = await this.checkedPass(terms.plan, periodOf(this.service, firstEpoch));
    const claim = {
      sessionId: sha256(fromBase64url(secret)),
      firstEpoch,
      tokenCount: lastEpoch - firstEpoch + 1,
      disclose: terms.disclose.map((name) =>
        plan.attributes.findIndex((each) => each.name === name),
      ),
    };
    const bytes = await passes.use(
      pass,
      plan,
      (open) => open[kind](claim, context.random(ENTROPY_BYTES)),
      signal,
    );
    const sentAt = this.time.now();
    // With `yield`, the server refuses the login if another device has the pass, and leaves that
    // device's session alone.
    const query = kind === 'login' && options.yields ? '?yield' : '';
    const url = this.service.authUrl + ROUTES[kind] + query;
    const body = { type: BINARY_TYPE, bytes };
    const sent = send(this.channel, { url, body, timeoutMs: this.time.timeout(timeoutMs) });
    if (kind === 'login') options.onLogin?.(secret);
    const reply = await sent;
    this.latestServiceTime = Math.max(this.latestServiceTime, this.time.check(reply, sentAt) ?? 0);
    return readReply(GrantReply, reply);
  }

  /**
   * Finds the pass for a plan and period. On its first use in a visit, checks that its key is in
   * the public directory and in any mirror, since a key that only this buyer has would identify
   * them.
   */
  private async checkedPass(id: string, period: number): Promise<{ pass: PassInfo; plan: Plan }> {
    const { context, signal } = this.run;
    const view = await context.wallet.read();
    checkNotStopped(view);
    const pass = view.passFor(id, period);
    const known = pass && this.plans.get(pass.keyId);
    if (known) return { pass, plan: known };

    // A top-up may have brought a pass whose key is newer than this link's directory.
    if (this.plans.size > 0) await this.refresh(period);
    const { service } = this;
    const plan = service.plans.find((each) => each.id === id);
    const isNew = !pass || !view.visit?.keyIds.includes(pass.keyId);
    const suite = plan && (await context.loadSuite(plan.suite));
    const mirror = isNew && view.mirror ? await fetchMirror(context, view.mirror) : undefined;
    return context.wallet.update(({ visit }) => {
      signal.throwIfAborted();
      if (!pass) throw new Stop('no_pass');
      if (!plan || !suite) throw new Stop('key_mismatch', 'Your plan is not one that others see.');
      if (isNew) {
        checkPassIsPublished(suite, service, plan, pass);
        if (mirror && !visit?.keyIds.length)
          checkAddressesAreMirrored(service, asSeenFrom(mirror, this.run.origin));
        if (mirror) checkPassIsMirrored(mirror, pass);
        if (visit) visit.keyIds = [...visit.keyIds, pass.keyId].slice(-MAX_KEY_IDS);
      }
      this.plans.set(pass.keyId, plan);
      return { pass, plan };
    });
  }
}
