import { cpuTime } from './rounds.ts';

/** Only `run` is timed. It never sees an input twice, and every output is checked. */
export interface Operation<Input, Output> {
  prepare(): Input;
  run(input: Input): Output;
  check(output: Output, input: Input): boolean;
}

/** Runs the operation `calls` times, and returns the mean CPU milliseconds of one call. */
export type Timer = (calls: number) => number;

export function timer<Input, Output>(operation: Operation<Input, Output>): Timer {
  return (calls) => {
    const inputs = Array.from({ length: calls }, () => operation.prepare());
    const start = cpuTime();
    const outputs = inputs.map((input) => operation.run(input));
    const cost = (cpuTime() - start) / calls;
    if (!outputs.every((output, i) => operation.check(output, inputs[i] as Input))) {
      throw new Error(`This operation gave a wrong result: ${operation.run}`);
    }
    return cost;
  };
}
