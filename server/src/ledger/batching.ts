// Combines the reads, and the writes, that concurrent callers make in one tick. A bulk job such as
// an import then makes one round trip for many orders, and updates each shared counter once.

import type { Ledger, Write } from './store.ts';

const MAX_READS = 500;
/** Redis serves nobody else while it runs one write, so a larger batch would delay logins. */
const MAX_WRITES = 25;

/** Each write is still atomic, and succeeds or fails by its own expectations. */
export function withBatching(ledger: Ledger): Ledger {
  async function writeAll(writes: Write[]): Promise<(boolean | Promise<boolean>)[]> {
    const merged = writes.length > 1 ? mergeWrites(writes) : undefined;
    if (merged && (await ledger.write(merged))) return writes.map(() => true);
    // One failed expectation stops a merged write, so each write gets a try of its own.
    return writes.map((write) => ledger.write(write));
  }
  return {
    ...ledger,
    read: batched(MAX_READS, (keys: string[]) => ledger.readMany(keys)),
    write: batched(MAX_WRITES, writeAll),
  };
}

/** Returns undefined if two writes share a key, unless both only add to that counter. */
function mergeWrites(writes: Write[]): Write | undefined {
  const writeOfKey = new Map<string, Write>();
  const sums = new Map<string, number>();
  for (const write of writes) {
    const { expect = [], set = [], add = [] } = write;
    for (const [key] of [...expect, ...set]) {
      if ((writeOfKey.get(key) ?? write) !== write) return undefined;
      writeOfKey.set(key, write);
    }
    for (const [key, amount] of add) sums.set(key, (sums.get(key) ?? 0) + amount);
  }
  if ([...sums.keys()].some((key) => writeOfKey.has(key))) return undefined;
  return {
    expect: writes.flatMap(({ expect = [] }) => expect),
    set: writes.flatMap(({ set = [] }) => set),
    add: [...sums],
  };
}

/** Turns a function of many inputs into one of a single input, whose calls it collects for a tick. */
function batched<Input, Output>(
  maxSize: number,
  runAll: (inputs: Input[]) => Promise<(Output | Promise<Output>)[]>,
): (input: Input) => Promise<Output> {
  let open: { inputs: Input[]; outputs: ReturnType<typeof runAll> } | undefined;
  function startBatch() {
    const inputs: Input[] = [];
    const outputs = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      if (open?.inputs === inputs) open = undefined;
      return runAll(inputs);
    });
    return { inputs, outputs };
  }
  return (input) => {
    if (!open || open.inputs.length === maxSize) open = startBatch();
    const position = open.inputs.push(input) - 1;
    return open.outputs.then((outputs) => outputs[position] as Output | Promise<Output>);
  };
}
