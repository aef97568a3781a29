// A machine's speed drifts, so whatever is compared takes turns in many short rounds.

export type Contender<Sample> = (round: number) => Sample | Promise<Sample>;

/** Every other round runs backwards, so that nobody always inherits the same caches. */
export async function interleave<Name extends string, Sample>(
  rounds: number,
  contenders: Record<Name, Contender<Sample>>,
): Promise<Record<Name, Sample[]>> {
  const names = Object.keys(contenders) as Name[];
  const samples = mapValues(contenders, (): Sample[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const name of round % 2 === 0 ? names : names.toReversed()) {
      samples[name].push(await contenders[name](round));
    }
  }
  return samples;
}

/** Cuts `items` into `parts` slices of nearly equal length, and returns the one at `index`. */
export function part<Item>(items: readonly Item[], index: number, parts: number): Item[] {
  const edge = (i: number): number => Math.floor((items.length * i) / parts);
  return items.slice(edge(index), edge(index + 1));
}

export function mapValues<Name extends string, From, To>(
  record: Record<Name, From>,
  change: (value: From, name: Name) => To,
): Record<Name, To> {
  const entries = Object.entries(record) as [Name, From][];
  const changed = entries.map(([name, value]) => [name, change(value, name)]);
  return Object.fromEntries(changed);
}

/** Milliseconds that this process has spent on all its threads, in its own code and the kernel's. */
export function cpuTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
