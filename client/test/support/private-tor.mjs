// Runs the commands through a private Tor network, and prints which circuits each one used.
// It must be started in a network namespace that has nothing but loopback.
// Arguments: the folder with Tor's programs, and an empty folder to work in.

import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { anonpass } from 'anonpass/express';
import { createAuthServer } from 'anonpass/server';
import express from 'express';

const [programs, folder] = process.argv.slice(2);
const CLI = fileURLToPath(new URL('../../../dist/cli/src/main.js', import.meta.url));
const [SITE_PORT, SOCKS_PORT, CONTROL_PORT] = [8080, 9050, 9051];

if (Object.keys(networkInterfaces()).length > 0) throw new Error('This namespace has a network.');
execFileSync('ip', ['link', 'set', 'lo', 'up']);

const dirOf = (name) => join(folder, name);
const torArgs = (name) => ['--defaults-torrc', '/dev/null', '-f', join(dirOf(name), 'torrc')];

function configure(name, lines) {
  mkdirSync(join(dirOf(name), 'keys'), { recursive: true, mode: 0o700 });
  const own = [
    `DataDirectory ${dirOf(name)}`,
    `Nickname ${name}`,
    `Log notice file ${dirOf(name)}/log`,
  ];
  writeFileSync(join(dirOf(name), 'torrc'), [...own, ...lines].join('\n'));
}

const relay = (i) => [
  `ORPort 127.0.0.1:${5000 + i}`,
  'Address 127.0.0.1',
  'SocksPort 0',
  'ExitRelay 1',
  `ExitPolicy accept *:${SITE_PORT}, reject *:*`,
];

/** Makes an authority's keys, and gives the line by which the others know it. */
function makeAuthority(i) {
  const name = `authority${i}`;
  configure(name, relay(i));
  const keys = join(dirOf(name), 'keys');
  execFileSync(
    join(programs, 'tor-gencert'),
    ['--create-identity-key', '--passphrase-fd', '0', '-m', '12', '-a', `127.0.0.1:${7000 + i}`],
    { cwd: keys, input: '\n' },
  );
  execFileSync(join(programs, 'tor'), [...torArgs(name), '--list-fingerprint', '--quiet']);
  const identity = /fingerprint (\w+)/.exec(
    readFileSync(join(keys, 'authority_certificate'), 'utf8'),
  )[1];
  const fingerprint = readFileSync(join(dirOf(name), 'fingerprint'), 'utf8')
    .trim()
    .split(' ')[1];
  return `DirAuthority ${name} orport=${5000 + i} no-v2 v3ident=${identity} 127.0.0.1:${7000 + i} ${fingerprint}`;
}

const network = [
  'TestingTorNetwork 1',
  'AssumeReachable 1',
  'PathsNeededToBuildCircuits 0.67',
  // Among six relays, fixed first and second hops can leave no usable path, and Tor then stalls.
  'UseEntryGuards 0',
  'VanguardsLiteEnabled 0',
  ...[0, 1, 2].map(makeAuthority),
];

function startTor(name, lines) {
  configure(name, [...network, ...lines]);
  spawn(join(programs, 'tor'), [...torArgs(name), '--quiet'], { stdio: 'ignore' });
}

for (const i of [0, 1, 2]) {
  startTor(`authority${i}`, [
    ...relay(i),
    `DirPort 127.0.0.1:${7000 + i}`,
    'AuthoritativeDirectory 1',
    'V3AuthoritativeDirectory 1',
    'ContactInfo none',
    ...['V3Auth', 'TestingV3AuthInitial'].flatMap((prefix) => [
      `${prefix}VotingInterval 20`,
      `${prefix}VoteDelay 4`,
      `${prefix}DistDelay 4`,
    ]),
    ...['Exit', 'Guard', 'HSDir'].map((flag) => `TestingDirAuthVote${flag} *`),
  ]);
  startTor(`relay${i}`, relay(3 + i));
}

/** Waits until a file in the named Tor process's folder exists and matches the pattern. */
async function untilFile(name, file, pattern) {
  const path = join(dirOf(name), file);
  while (!existsSync(path) || !pattern.test(readFileSync(path, 'utf8'))) await sleep(250);
}

// Wait until the network's list of relays has all six, each on a line that starts with "r". A relay
// that joined later could change where clients look up the onion service.
await untilFile('authority0', 'cached-microdesc-consensus', /(?:\nr .*?){6}/s);
startTor('service', [
  'SocksPort 0',
  `HiddenServiceDir ${dirOf('onion')}`,
  `HiddenServicePort 80 127.0.0.1:${SITE_PORT}`,
]);
startTor('client', [`SocksPort 127.0.0.1:${SOCKS_PORT}`, `ControlPort 127.0.0.1:${CONTROL_PORT}`]);

for (const name of ['service', 'client']) await untilFile(name, 'log', /Bootstrapped 100%/);

const onion = `http://${readFileSync(join(dirOf('onion'), 'hostname'), 'utf8').trim()}`;
const logger = { info() {}, warn() {}, error() {} };
const auth = await createAuthServer({
  seed: crypto.getRandomValues(new Uint8Array(32)),
  config: {
    origins: [`http://127.0.0.1:${SITE_PORT}`, onion],
    plans: [{ id: 'standard', allowances: [{ name: 'search', count: 10 }] }],
  },
  logger,
});
const gate = anonpass({ auth, logger });
const app = express().use(gate);
app.get('/article', gate.guard(), (_request, response) => response.send('The article'));
app.get('/search', gate.guard({ allowance: 'search' }), (_request, response) =>
  response.send('Results'),
);
await once(app.listen(SITE_PORT, '127.0.0.1'), 'listening');

let circuits = new Set();
const control = connect(CONTROL_PORT, '127.0.0.1');
control.write('AUTHENTICATE\r\nSETEVENTS STREAM\r\n');
createInterface(control).on('line', (line) => {
  const circuit = /^650 STREAM \d+ SUCCEEDED (\d+) \S+\.onion:80/.exec(line)?.[1];
  if (circuit) circuits.add(circuit);
});

async function run(...args) {
  circuits = new Set();
  const flags = ['--wallet', join(folder, 'wallet.json'), '--socks', `127.0.0.1:${SOCKS_PORT}`];
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, ...flags]);
  return { stdout, circuits: [...circuits] };
}

const { code } = await auth.vouchers.mint();
// The onion service can be reached only once it has published its descriptor.
const subscribe = () => run('subscribe', onion, code).catch(() => sleep(2000).then(subscribe));
const search = () => run('fetch', `${onion}/search`, '--allowance', 'search');
const results = [
  await subscribe(),
  await run('fetch', `${onion}/article`),
  await search(),
  await search(),
];
process.stdout.write(JSON.stringify(results), () => process.exit());
