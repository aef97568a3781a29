// The machines that the paper's example needs: a billion hours a month, in epochs of a minute.

const PER_SECOND = 22_815;
/** A machine is planned at this share of its measured peak. */
const UTILIZATION = 0.6;

export function machinesFor(peakPerSecond: number): number {
  return Math.ceil(PER_SECOND / peakPerSecond / UTILIZATION);
}
