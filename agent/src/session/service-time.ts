// One session's clock. The time is taken from the service once, and then counted on the monotonic
// clock. The device's wall clock is used only to check that time and to notice sleep, because its
// error would identify the device.

import { type Calendar, epochStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { expectSuccess, send, timeOf } from '../requests.ts';
import type { Channel, ChannelReply, Clock } from '../types.ts';

export const TIME_TOLERANCE_MS = 2000;
const SLEEP_THRESHOLD_MS = 5000;
/**
 * A service's time is refused if it differs from the device's by more than a limit, which is drawn
 * at random from this range.
 */
export const CLOCK_ERROR_MS = { min: 15 * 60_000, max: 30 * 60_000 };

export interface TimedReply {
  readonly reply: ChannelReply;
  readonly roundTrip: number;
  /** By the monotonic clock. */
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
 * Whether the time in the directory's reply is precise enough to skip `askTime`. Its round trip
 * includes connecting, which skews the estimate, so it must be much shorter than an epoch.
 */
export function hasPreciseTime({ reply, roundTrip }: TimedReply, calendar: Calendar): boolean {
  // At most a second, and at most a fifteenth of an epoch.
  return timeOf(reply) !== undefined && roundTrip <= Math.min(1000, epochStart(calendar, 1) / 15);
}

export interface TimeReading extends Omit<TimedReply, 'reply'> {
  readonly serviceTime: number;
  /** The service's time minus the device's. */
  readonly offset: number;
}

export function readingOf(clock: Clock, { reply, roundTrip, receivedAt }: TimedReply): TimeReading {
  const serviceTime = timeOf(reply);
  if (serviceTime === undefined) throw new AnonPassError('unexpected_reply', 'It gave no time.');
  return { serviceTime, roundTrip, receivedAt, offset: serviceTime - Math.round(clock.wall()) };
}

export class ServiceTime {
  readonly roundTrip: number;
  private readonly monotonicOffset: number;
  private wallOffset: number;

  constructor(
    private readonly clock: Clock,
    { serviceTime, roundTrip, receivedAt }: TimeReading,
  ) {
    this.roundTrip = roundTrip;
    this.monotonicOffset = serviceTime + roundTrip / 2 - receivedAt;
    this.wallOffset = clock.wall() - clock.monotonic();
  }

  /** The service's time in Unix milliseconds, as estimated from the first reading. */
  now(): number {
    return this.clock.monotonic() + this.monotonicOffset;
  }

  /**
   * The time that the service has reached for certain. The wallet records this one, so that after
   * a slow link an honest clock does not seem to have run backwards.
   */
  earliest(): number {
    return this.now() - this.roundTrip / 2;
  }

  /** Returns `wanted`, or on a slow link the time that a request over a new connection takes. */
  timeout(wanted: number): number {
    return Math.max(wanted, 4 * this.roundTrip);
  }

  /** Converts a time of the service's to the device's clock. */
  toWall(time: number): number {
    return Math.round(this.clock.wall() + time - this.now());
  }

  /**
   * Whether the device slept since the last call: the wall clock then outruns the monotonic one.
   */
  slept(): boolean {
    const before = this.wallOffset;
    this.wallOffset = this.clock.wall() - this.clock.monotonic();
    return this.wallOffset - before > SLEEP_THRESHOLD_MS;
  }

  /**
   * Returns the time in a reply to a request sent at `sentAt`, a value of `now()`. An error reply
   * may have none. Throws if that time does not fit this clock, since a service could mark a
   * session by shifting it.
   */
  check(reply: ChannelReply, sentAt: number): number | undefined {
    const serviceTime = timeOf(reply);
    // A load balancer's own error page has no time.
    if (serviceTime === undefined && reply.status >= 300) return undefined;
    const slack = TIME_TOLERANCE_MS + this.roundTrip / 2;
    if (
      serviceTime === undefined ||
      serviceTime < sentAt - slack ||
      serviceTime > this.now() + slack
    ) {
      throw new AnonPassError('time_inconsistent');
    }
    return serviceTime;
  }
}
