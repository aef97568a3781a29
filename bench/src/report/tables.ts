// The sections of docs/operators/performance.md that hold figures.

import type { Results } from '../experiments/index.ts';
import type { Machine } from '../machine.ts';
import { footprintIn, score, TARGETS } from '../targets.ts';
import { type Cell, figure, table } from './markdown.ts';
import { machinesFor } from './sizing.ts';

export interface Run {
  readonly machine: Machine;
  /** An experiment that failed has none. */
  readonly results: Partial<Results>;
}

const WORKLOADS = {
  login: 'Logins',
  mix: '20% logins, 80% re-ups',
  reup: 'Re-ups',
} as const;
const SERVERS = {
  oneCore: 'One core',
  twoCores: 'Two cores',
  twoCoresOnRedis: 'Two cores, Redis',
} as const;
const STORES = { memory: 'Embedded', redis: 'Redis' } as const;
/** Each step, and what the paper's Table V gives for it. */
const STEPS = {
  requestPass: ['Request a pass', 10.4],
  issuePass: ['Sign a pass', 19.8],
  openPass: ['Check a signed pass', 13],
  makeLogin: ['Make a login', 13.5],
  makePreparedLogin: ['Finish a prepared login', null],
  verifyLogin: ['Verify a login', 7.9],
  verifySpend: ['Verify a spend', null],
  makeReup: ['Make a re-up', 1.3],
  verifyReup: ['Verify a re-up', 0.7],
  verifyReupInBatch: ['Verify a re-up, in a batch of 64', null],
} as const;

function keysOf<Name extends string>(record: Record<Name, unknown>): Name[] {
  return Object.keys(record) as Name[];
}

function byteSize(bytes: number): string {
  if (bytes >= 2 ** 20) return `${bytes / 2 ** 20} MiB`;
  return bytes >= 1024 ? `${bytes / 1024} KiB` : `${bytes} B`;
}

export function targetsTable(results: Partial<Results>): string {
  const rows = score(results).map(({ key, value, met }) => {
    const { meaning, bound, limit } = TARGETS[key];
    const resident = key === 'bytesPerSession' && footprintIn(results)?.resident;
    const measured = resident ? `${figure(value)} (${figure(resident)} resident)` : value;
    return [
      `\`${key}\``,
      meaning,
      measured,
      `${bound}${figure(limit)}${met ? '' : ', **missed**'}`,
    ];
  });
  return table(['Key', 'Measure', 'Measured', 'Target'], rows);
}

function machineLine(machine: Machine): string {
  const backends = {
    wasm: 'the WASM core',
    native: 'the native addon without AVX-512 IFMA',
    'native-ifma': 'the native addon with AVX-512 IFMA',
  };
  const peers = Object.entries(machine.peers).map((peer) => peer.join(' '));
  return `Recorded on ${machine.cores} cores (${machine.processor}, load average \
${figure(machine.loadBefore)} at the start), with ${backends[machine.backend]}, ${machine.system}, \
Node ${machine.node}, Redis ${machine.redis}, ${peers.join(' and ')}.`;
}

function operationsTable(operations: Results['operations']): string {
  const columns = [
    operations.keyed,
    operations.keyedWasm,
    operations.public,
    operations.publicWasm,
  ];
  return table(
    ['CPU, ms', 'Paper', '`keyed`, native', '`keyed`, WASM', '`public`, native', '`public`, WASM'],
    keysOf(STEPS).map((step) => [...STEPS[step], ...columns.map((costs) => costs[step])]),
  );
}

function requestsTable({ microseconds }: Results['requests']): string {
  const { login, loginCryptography, reup, visit, firstVisit } = microseconds;
  const row = (name: string, bare: typeof visit.bare, costs: typeof firstVisit): Cell[] => [
    name,
    bare.server,
    costs.memory.server,
    costs.redis.server,
    costs.redis.redis,
  ];
  return `${table(
    ['CPU, µs', 'Bare server', 'Embedded stores', 'Server on Redis', 'Redis itself'],
    [
      row('Login', login.bare, login),
      row('Re-up', reup.bare, reup),
      row('GET of an unguarded path', visit.bare, {
        memory: visit.unguarded,
        redis: visit.unguardedOnRedis,
      }),
      row('GET of a guarded path', visit.bare, visit),
      row("A session's first guarded GET in an epoch", visit.bare, firstVisit),
    ],
  )}

A login's cryptography takes ${figure(loginCryptography)} µs.`;
}

function proxyLine({ microseconds: { nginx, gateway } }: Results['proxy']): string {
  return `The gateway carries ${figure(1e6 / gateway)} pages a second, and nginx ${figure(1e6 / nginx)}.`;
}

function coldPageLine({ browser, command }: Results['coldPage']): string {
  return `The extension takes ${figure(browser)} round trips, and \`anonpass fetch\` ${figure(command)}.`;
}

function throughputTable(throughput: Results['throughput']): string {
  const rows = keysOf(WORKLOADS).map((workload) => [
    WORKLOADS[workload],
    ...keysOf(SERVERS).map((server) => throughput[server][workload].perSecond),
    machinesFor(throughput.twoCoresOnRedis[workload].perSecond),
  ]);
  return table(['Requests a second', ...Object.values(SERVERS), 'Machines needed'], rows);
}

function overloadTable({ overload, flood }: Partial<Results>): string {
  const row = (name: string, read: (run: Results['overload']) => Cell): Cell[] => [
    name,
    overload && read(overload),
    flood && read(flood),
  ];
  return table(
    ['', '`overload`', '`flood`'],
    [
      row('Connections', (run) => run.connections),
      row('Capacity, logins a second', (run) => run.capacity),
      row('Logins sent a second', (run) => run.sent),
      row('Logins served a second', (run) => run.served),
      row("A served login's wait, 99th percentile, ms", (run) => run.loginsAccepted.p99Ms),
      row('Re-ups served', (run) => run.reupsAccepted.count),
      row('Re-ups refused', (run) => run.reupsRefused.count),
    ],
  );
}

function latencyTable({ idleMs, sizes }: Results['latency']): string {
  return `A login takes ${figure(idleMs.login)} ms, a re-up ${figure(idleMs.reup)} and a bare POST \
${figure(idleMs.bare)}.

${table(
  ['Response', 'Bare, ms', 'Guarded, ms'],
  sizes.map(({ bytes, bareMs, guardedMs }) => [byteSize(bytes), bareMs, guardedMs]),
)}`;
}

function listenersTable({ reup, login }: Results['listeners']): string {
  const row = (name: string, read: (run: typeof reup) => number) => [name, read(reup), read(login)];
  return table(
    ['', 'Re-ups', 'Login-only'],
    [
      row('Listeners', (run) => run.joined),
      row('Songs begun', (run) => run.songs.begun),
      row('Songs that failed', (run) => run.songs.failed),
      row('Songs that paused', (run) => run.songs.paused),
      row('Renewal, 99th percentile, ms', (run) => run.grantP99Ms),
      row('Resident bytes a listener', (run) => run.bytesPerListener.resident),
      row("The auth server's CPU, % of a core", (run) => run.authPercent),
      row("The gateway and app's CPU, % of a core", (run) => run.gatewayPercent),
    ],
  );
}

function scaleTable(scale: Results['scale']): string {
  return table(
    [
      'Stores',
      'Sessions',
      'Re-up, µs',
      'Heap and buffers, bytes',
      'Resident, bytes',
      'In Redis, bytes',
    ],
    keysOf(STORES).flatMap((store) =>
      Object.values(scale[store]).map(({ sessions, reupMicroseconds, bytesPerSession }) => {
        const { server, redis, resident } = bytesPerSession;
        return [STORES[store], sessions, reupMicroseconds, server, resident, redis || null];
      }),
    ),
  );
}

function epochsTable({ samples }: Results['epochs']): string {
  return table(
    ['Epoch', 'Server, embedded stores, MB', 'Server on Redis, MB', 'Redis itself, MB'],
    samples
      .filter((_, i) => i % 4 === 0 || i === samples.length - 1)
      .map(({ epoch, memoryServer, redisServer, redis }) => [
        epoch,
        ...[memoryServer, redisServer, redis].map((bytes) => bytes / 1e6),
      ]),
  );
}

function cardsTable(cards: Results['cards']): string {
  const ends = [cards[0], cards.findLast(({ disclosed }) => disclosed === 0), cards.at(-1)];
  return table(
    ['Attributes', 'Disclosed', 'Proof, bytes', 'Multiplications', 'Show, ms', 'Verify, ms'],
    cards
      .filter((row) => ends.includes(row))
      .map(({ attributes, disclosed, proofBytes, card, native, wasm }) => {
        const { showMs, verifyMs } = native ?? wasm;
        return [attributes, disclosed, proofBytes, card?.multiplications, showMs, verifyMs];
      }),
  );
}

function spendsLine({ bytes, perSecond }: Results['spends']): string {
  return `A spend is ${bytes} bytes. One process admits ${figure(perSecond.sqlite)} a second on SQLite, and \
${figure(perSecond.redis)} on Redis.`;
}

function membersTable({ membersSqlite, membersRedis }: Partial<Results>): string {
  const row = (name: string, read: (run: Results['membersSqlite']) => Cell): Cell[] => [
    name,
    membersSqlite && read(membersSqlite),
    membersRedis && read(membersRedis),
  ];
  return table(
    ['', 'SQLite', 'Redis'],
    [
      row('Orders', ({ many }) => many.orders),
      row('A search, ms', ({ many }) => many.searchMs),
      row('A search among a hundredth as many, ms', ({ few }) => few.searchMs),
      row("A member's page, ms", ({ many }) => many.memberMs),
      row('The front page, ms', ({ many }) => many.frontMs),
      row('Rows imported a second', (run) => run.importedPerSecond),
      row('A login, 99th percentile, ms', ({ logins }) => logins.idle.p99Ms),
      row(
        'A login during the import, 99th percentile, ms',
        ({ logins }) => logins.duringImport.p99Ms,
      ),
      row("Redis's bytes for an order", (run) => run.redisBytesPerOrder),
    ],
  );
}

function featuresTable({ usual, large }: Results['features']): string {
  return table(
    ['Feature', 'Usual, ms', 'Peak MB', '100 times as large, ms', 'Peak MB'],
    Object.entries(usual).map(([name, { ms, megabytes }]) => [
      name,
      ms,
      megabytes,
      large[name]?.ms,
      large[name]?.megabytes,
    ]),
  );
}

export function tables({ machine, results }: Run): Record<string, string> {
  const section = <Result>(result: Result | undefined, write: (result: Result) => string) =>
    result ? write(result) : 'The recorded run lacks this experiment.';
  return {
    targets: targetsTable(results),
    machine: machineLine(machine),
    operations: section(results.operations, operationsTable),
    requests: section(results.requests, requestsTable),
    proxy: section(results.proxy, proxyLine),
    coldPage: section(results.coldPage, coldPageLine),
    throughput: section(results.throughput, throughputTable),
    overload: overloadTable(results),
    latency: section(results.latency, latencyTable),
    listeners: section(results.listeners, listenersTable),
    scale: section(results.scale, scaleTable),
    epochs: section(results.epochs, epochsTable),
    spends: section(results.spends, spendsLine),
    members: membersTable(results),
    features: section(results.features, featuresTable),
    cards: section(results.cards, cardsTable),
  };
}
