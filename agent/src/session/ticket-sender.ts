// Delivers one session's tickets to the gateway of each origin. A ticket is the auth server's
// signed statement that the session is valid for some time, and a gateway admits no session without
// one.

import { BINARY_TYPE, ROUTES } from '../../../common/src/http.ts';
import { fromBase64url } from '../../../common/src/schemas.ts';
import { type Platform, sleep } from '../context.ts';
import { expectSuccess, send } from '../requests.ts';
import { retry } from '../retry.ts';
import type { Channel } from '../types.ts';
import type { ServiceTime } from './service-time.ts';

const TIMEOUT_MS = 3000;
/** How long a login waits for origins other than the one being visited. */
const OTHER_ORIGINS_WAIT_MS = 1000;
const RESEND_GAP_MS = 500;

export class TicketSender {
  private readonly latest = new Map<string, { sentAt: number; done: Promise<void> }>();

  constructor(
    private readonly context: Platform,
    private readonly channel: Channel,
    private readonly signal: AbortSignal,
    private readonly time: ServiceTime,
  ) {}

  markDelivered(origin: string): void {
    this.latest.set(origin, { sentAt: this.context.clock.monotonic(), done: Promise.resolve() });
  }

  /**
   * Resolves when every origin has answered, or after a short wait, so that an origin that is down
   * blocks nothing. Retries go on in the background while `timeLeft` lasts or, without it, for a
   * few attempts. `tickets` are oldest first, here and in the other methods.
   */
  async deliverToAll(
    origins: readonly string[],
    tickets: readonly string[],
    timeLeft?: () => number,
  ): Promise<void> {
    const deliveries = Promise.allSettled(
      origins.map((origin) => this.deliver(origin, tickets, timeLeft)),
    );
    const settled = new AbortController();
    await Promise.race([
      deliveries,
      sleep(this.context, OTHER_ORIGINS_WAIT_MS, settled.signal).catch(() => {}),
    ]);
    settled.abort();
  }

  /** Sends the tickets again unless it just did, because a gateway loses them when it restarts. */
  ensureDelivered(origin: string, tickets: readonly string[]): Promise<void> {
    const latest = this.latest.get(origin);
    const recent = latest && this.context.clock.monotonic() - latest.sentAt < RESEND_GAP_MS;
    return recent ? latest.done : this.deliver(origin, tickets);
  }

  private deliver(
    origin: string,
    tickets: readonly string[],
    timeLeft?: () => number,
  ): Promise<void> {
    const attempts = tickets.map((ticket) =>
      retry(this.context, () => this.post(origin, ticket), { timeLeft, signal: this.signal }),
    );
    // An older ticket may expire in transit, so only the newest one decides success.
    const done = Promise.allSettled(attempts).then(() => attempts.at(-1));
    this.latest.set(origin, { sentAt: this.context.clock.monotonic(), done });
    return done;
  }

  private async post(origin: string, ticket: string): Promise<void> {
    this.signal.throwIfAborted();
    const body = { type: BINARY_TYPE, bytes: fromBase64url(ticket) };
    const timeoutMs = this.time.timeout(TIMEOUT_MS);
    expectSuccess(await send(this.channel, { url: origin + ROUTES.ticket, body, timeoutMs }));
  }
}
