// The cost of the cryptography: beside its peers, and step by step as in the paper's Table V.

import type { Timer } from '../operation.ts';
import { pairingTimer, signalTimers } from '../peers.ts';
import { protocolTimers, ticketTimers } from '../protocol-timers.ts';
import { interleave, mapValues } from '../rounds.ts';
import { median, ratioOf } from '../stats.ts';

/** Long enough for the clock's resolution not to matter, and too short for the machine to drift. */
const TURN_MS = 12;
const WARM_UP_ROUNDS = 3;

/** Warms up, and then takes samples of about `TURN_MS` each. They are CPU milliseconds per call. */
async function race<Name extends string>(rounds: number, timers: Record<Name, Timer>) {
  const calls = mapValues(timers, () => 2);
  for (let round = 0; round < WARM_UP_ROUNDS; round++) {
    for (const name in timers) {
      calls[name] = Math.ceil(TURN_MS / Math.max(0.01, timers[name](calls[name])));
    }
  }
  return interleave(
    rounds,
    mapValues(timers, (time, name) => () => time(calls[name])),
  );
}

export async function measurePeers(rounds: number) {
  const keyed = await protocolTimers('keyed');
  const inWasm = await protocolTimers('keyed', 'wasm');
  const { signalVerify, signalPresent } = await signalTimers();
  const costs = await race(rounds, {
    signalVerify,
    verifyLogin: keyed.verifyLogin,
    verifySpend: keyed.verifySpend,
    verifyReupInBatch: keyed.verifyReupInBatch,
    signalPresent,
    makeLoginInWasm: inWasm.makeLogin,
    pairing: await pairingTimer(),
    verifyPublicLogin: (await protocolTimers('public')).verifyLogin,
  });
  return {
    ms: mapValues(costs, median),
    ratios: {
      loginVsSignal: ratioOf(costs.signalVerify, costs.verifyLogin, median),
      reupVsLogin: ratioOf(costs.verifyLogin, costs.verifyReupInBatch, median),
      spendVsLogin: ratioOf(costs.verifySpend, costs.verifyLogin, median),
      wasmLoginVsSignal: ratioOf(costs.signalPresent, costs.makeLoginInWasm, median),
      publicLoginVsPairing: ratioOf(costs.verifyPublicLogin, costs.pairing, median),
    },
  };
}

export async function measureOperations(rounds: number) {
  const medians = async <Name extends string>(timers: Promise<Record<Name, Timer>>) =>
    mapValues(await race(rounds, await timers), median);
  return {
    keyed: await medians(protocolTimers('keyed')),
    keyedWasm: await medians(protocolTimers('keyed', 'wasm')),
    public: await medians(protocolTimers('public')),
    publicWasm: await medians(protocolTimers('public', 'wasm')),
    tickets: await medians(ticketTimers()),
  };
}
