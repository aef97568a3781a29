export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  if (values.length === 0) throw new Error('There are no samples.');
  return sum(values) / values.length;
}

/** Interpolates between the two nearest samples. */
export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  if (below === undefined || above === undefined) throw new Error('There are no samples.');
  return below + (above - below) * (position % 1);
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

export interface Ratio {
  readonly value: number;
  /** The middle half of the rounds lay between these. */
  readonly quartiles: readonly [number, number];
}

/** Divides the average of one cost by that of another. Both list the same rounds, in order. */
export function ratioOf(
  above: readonly number[],
  below: readonly number[],
  average: (values: readonly number[]) => number,
): Ratio {
  const rounds = above.map((cost, round) => cost / (below[round] as number));
  return {
    value: average(above) / average(below),
    quartiles: [quantile(rounds, 0.25), quantile(rounds, 0.75)],
  };
}
