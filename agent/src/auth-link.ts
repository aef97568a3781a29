// One session's line to the service: its own channel, copy of the directory and clock.

import { sha256 } from '@noble/hashes/sha2.js';
import type { Service } from '../../common/src/directory.ts';
import { epochAt, periodAt, periodOf } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { BINARY_TYPE, GrantReply, ROUTES } from '../../common/src/http.ts';
import { fromBase64url } from '../../common/src/schemas.ts';
import { type Context, ENTROPY_BYTES } from './context.ts';
import { lead } from './departure.ts';
import {
  checkAgainstMirror,
  checkAgainstPasses,
  checkCalendar,
  checkPassIsPublished,
} from './key-consistency.ts';
import { type PassHolder, passFor, planOf } from './passes.ts';
import {
  checkDirectory,
  fetchDirectory,
  fetchMirror,
  readDirectory,
  readReply,
  requestDirectory,
  send,
} from './requests.ts';
import { retry } from './retry.ts';
import { askTime, ServiceTime, tellsTime, timed } from './service-time.ts';
import type { Channel, OpenOptions } from './types.ts';
import type { Terms } from './wallet-format.ts';

/** What one `open` and the re-ups after it share. Aborting `signal` stops all of it. */
export interface Run extends Pick<OpenOptions, 'approved' | 'onLogin'> {
  readonly context: Context;
  readonly serviceId: string;
  readonly origin: string;
  readonly passes: PassHolder;
  readonly signal: AbortSignal;
}

export interface Showing {
  readonly kind: 'login' | 'reup';
  readonly secret: string;
  readonly terms: Terms;
  readonly firstEpoch: number;
  readonly lastEpoch: number;
  readonly timeoutMs: number;
}

/** A session that left out some origins could be told from the others by where its cookie goes. */
export function checkApproved({ origins }: Service, approved: readonly string[] = origins): void {
  if (origins.some((origin) => !approved.includes(origin))) {
    throw new AnonPassError('origins_unapproved', undefined, { origins });
  }
}

export class AuthLink {
  private latestHeard = 0;

  private constructor(
    private readonly run: Run,
    readonly channel: Channel,
    readonly time: ServiceTime,
    public service: Service,
  ) {}

  static async connect(run: Run, channel: Channel): Promise<AuthLink> {
    const { context, serviceId, origin, signal } = run;
    const [subscription] = await context.wallet.readSubscription(serviceId);
    const latestTime = subscription.latestTime - lead(subscription).drift;
    const { clock } = context;
    const fetchService = async () => {
      const first = await timed(clock, () => requestDirectory(channel, origin + ROUTES.directory));
      return { first, service: checkDirectory(readDirectory(first.reply), origin, serviceId) };
    };
    const { first, service } = await retry(context, fetchService, { signal });
    signal.throwIfAborted();
    checkApproved(service, run.approved);
    const reading =
      service.authUrl === origin && tellsTime(first, service)
        ? first
        : await retry(context, () => askTime(clock, channel, service.authUrl), { signal });
    const time = ServiceTime.from(context, reading, latestTime);
    const link = new AuthLink(run, channel, time, service);
    await link.adopt(service);
    return link;
  }

  /** The current epoch, or the next if a replica that runs a little fast has said so. */
  epoch(): number {
    return epochAt(this.service, Math.max(this.time.now(), this.latestHeard));
  }

  /** The caller has reserved these epochs. */
  async show({
    kind,
    secret,
    terms,
    firstEpoch,
    lastEpoch,
    timeoutMs,
  }: Showing): Promise<GrantReply> {
    const { context, serviceId, origin, passes, signal } = this.run;
    const [subscription] = await context.wallet.readSubscription(serviceId);
    const stored = passFor(subscription, terms.plan, periodOf(this.service, firstEpoch));
    const plan = planOf(subscription, stored);
    const outlivedCopy = this.service.issuerKeys.every(({ period }) => period < stored.period);
    if (outlivedCopy) await this.adopt(await fetchDirectory(this.channel, origin, serviceId));
    await checkPassIsPublished(context, this.service, stored, plan);

    const claim = {
      sessionId: sha256(fromBase64url(secret)),
      firstEpoch,
      tokenCount: lastEpoch - firstEpoch + 1,
      disclose: terms.disclose.map((name) =>
        plan.attributes.findIndex((each) => each.name === name),
      ),
    };
    const bytes = await passes.use(
      stored,
      (pass) => pass[kind](claim, context.random(ENTROPY_BYTES)),
      signal,
    );
    const sentAt = this.time.now();
    const url = this.service.authUrl + ROUTES[kind];
    const body = { type: BINARY_TYPE, bytes };
    const sent = send(this.channel, { url, body, timeoutMs: this.time.timeout(timeoutMs) });
    if (kind === 'login') this.run.onLogin?.(secret);
    const reply = await sent;
    this.latestHeard = Math.max(this.latestHeard, this.time.check(reply, sentAt) ?? 0);
    return readReply(GrantReply, reply);
  }

  private async adopt(service: Service): Promise<void> {
    const { context, serviceId, approved } = this.run;
    const [subscription] = await context.wallet.readSubscription(serviceId);
    checkApproved(service, approved);
    if (subscription.mirror) {
      const mirror = await fetchMirror(context, subscription.mirror);
      checkAgainstMirror(service, mirror, periodAt(service, this.time.now()));
    }
    checkCalendar(service, subscription);
    checkAgainstPasses(service, subscription.passes);
    this.service = service;
  }
}
