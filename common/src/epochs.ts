// An epoch is the time slot for which a session is renewed, 15 seconds by default. A period is a
// whole number of epochs for which one pass is valid, a week by default. Both are numbered from
// 1970, and times are Unix milliseconds.

export interface Calendar {
  readonly epochSeconds: number;
  readonly periodEpochs: number;
}

/** Passes are issued for the current period and this many after it. */
export const PERIODS_AHEAD = 4;

export function epochAt(calendar: Calendar, time: number): number {
  return Math.floor(time / (calendar.epochSeconds * 1000));
}

export function epochStart(calendar: Calendar, epoch: number): number {
  return epoch * calendar.epochSeconds * 1000;
}

export function periodOf(calendar: Calendar, epoch: number): number {
  return Math.floor(epoch / calendar.periodEpochs);
}

export function periodAt(calendar: Calendar, time: number): number {
  return periodOf(calendar, epochAt(calendar, time));
}

export function periodStart(calendar: Calendar, period: number): number {
  return epochStart(calendar, period * calendar.periodEpochs);
}

export function epochsOf(
  calendar: Calendar,
  period: number,
): { firstEpoch: number; lastEpoch: number } {
  const firstEpoch = period * calendar.periodEpochs;
  return { firstEpoch, lastEpoch: firstEpoch + calendar.periodEpochs - 1 };
}
