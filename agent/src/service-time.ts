// One session's clock: taken from the service once, then counted on the monotonic clock. The
// device's wall clock only judges it and notices sleep, because its error is a fingerprint.

import { type Calendar, epochStart } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { ROUTES } from '../../common/src/http.ts';
import { type Context, randomBetween } from './context.ts';
import { expectSuccess, send } from './requests.ts';
import type { Channel, ChannelReply, Clock } from './types.ts';

export const TIME_TOLERANCE_MS = 2000;
const SLEEP_THRESHOLD_MS = 5000;
const MINUTE = 60_000;

interface TimedReply {
  readonly reply: ChannelReply;
  readonly roundTrip: number;
  readonly receivedAt: number;
}

export async function timed(clock: Clock, ask: () => Promise<ChannelReply>): Promise<TimedReply> {
  const sentAt = clock.monotonic();
  const reply = await ask();
  const receivedAt = clock.monotonic();
  return { reply, roundTrip: receivedAt - sentAt, receivedAt };
}

export async function askTime(
  clock: Clock,
  channel: Channel,
  authUrl: string,
): Promise<TimedReply> {
  const reading = await timed(clock, () => send(channel, { url: authUrl + ROUTES.time }));
  expectSuccess(reading.reply);
  return reading;
}

/**
 * Whether the directory's reply can stand in for `askTime`. Its round trip includes connecting,
 * which puts the estimate ahead, so it must be short beside an epoch.
 */
export function tellsTime({ reply, roundTrip }: TimedReply, calendar: Calendar): boolean {
  return timeOf(reply) !== undefined && roundTrip <= Math.min(1000, epochStart(calendar, 1) / 15);
}

export class ServiceTime {
  private wallOffset: number;

  private constructor(
    private readonly clock: Clock,
    private readonly monotonicOffset: number,
    readonly roundTrip: number,
  ) {
    this.wallOffset = clock.wall() - clock.monotonic();
  }

  /** `latestSeen` is the time at which the service last drew a token from this wallet. */
  static from(context: Context, reading: TimedReply, latestSeen: number): ServiceTime {
    const { clock } = context;
    const { reply, roundTrip, receivedAt } = reading;
    const told = timeOf(reply);
    if (told === undefined) throw new AnonPassError('unexpected_reply', 'It gave no time.');

    const deviceError = clock.wall() - told;
    // The limit is drawn afresh, so that probing it does not measure the device's error.
    if (Math.abs(deviceError) > randomBetween(context, 15 * MINUTE, 30 * MINUTE)) {
      const minutes = Math.round(Math.abs(deviceError) / MINUTE);
      const amount = minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`;
      const direction = deviceError > 0 ? 'ahead' : 'behind';
      throw new AnonPassError('clock_wrong', `The clock is about ${amount} ${direction}.`);
    }
    if (told < latestSeen - TIME_TOLERANCE_MS - roundTrip) {
      throw new AnonPassError('time_ran_backwards');
    }
    return new ServiceTime(clock, told + roundTrip / 2 - receivedAt, roundTrip);
  }

  now(): number {
    return this.clock.monotonic() + this.monotonicOffset;
  }

  /** `wanted`, or on a slow link as long as a request over a new connection takes. */
  timeout(wanted: number): number {
    return Math.max(wanted, 4 * this.roundTrip);
  }

  toWall(time: number): number {
    return Math.round(this.clock.wall() + time - this.now());
  }

  /** Whether the wall clock has leapt past the monotonic one since this was last asked. */
  slept(): boolean {
    const before = this.wallOffset;
    this.wallOffset = this.clock.wall() - this.clock.monotonic();
    return this.wallOffset - before > SLEEP_THRESHOLD_MS;
  }

  /** Gives the time in a reply to a request sent at `sentAt`, if it is believable. */
  check(reply: ChannelReply, sentAt: number): number | undefined {
    const told = timeOf(reply);
    // A load balancer's own error page has no time.
    if (told === undefined && reply.status >= 300) return undefined;
    const slack = TIME_TOLERANCE_MS + this.roundTrip / 2;
    if (told === undefined || told < sentAt - slack || told > this.now() + slack) {
      throw new AnonPassError('time_inconsistent');
    }
    return told;
  }
}

export function timeOf({ time }: ChannelReply): number | undefined {
  return time !== null && /^\d{1,15}$/.test(time) ? Number(time) : undefined;
}
