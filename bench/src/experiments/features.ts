// Each feature, through the interface that people call, at a usual size and at a hundred times that.
// Whatever takes over a hundred times as long at the larger size grows faster than its job.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, peakMegabytesOf, tempFolder } from '../load/children.ts';
import { startAnonpass, type Timing, timeCommand } from '../load/command.ts';
import { LOOPBACK } from '../load/connections.ts';
import { median } from '../stats.ts';

const REQUESTS = 21;

type Timings = Record<string, Timing>;
type Running = Awaited<ReturnType<typeof startAnonpass>>;

const times = <Item>(length: number, make: (i: number) => Item): Item[] =>
  Array.from({ length }, (_, i) => make(i));

/** The median time of a request, which must give the expected text, and the server's peak memory so far. */
async function timeRequest(
  { child }: Running,
  url: string,
  expected: string,
  count = REQUESTS,
): Promise<Timing> {
  const ms: number[] = [];
  while (ms.length < count) {
    const start = performance.now();
    const text = await (await fetch(url)).text();
    ms.push(performance.now() - start);
    if (!text.includes(expected)) throw new Error(`${url} gave: ${text.slice(0, 300)}`);
  }
  return { ms: median(ms), megabytes: peakMegabytesOf(child) };
}

async function timeLedgerCommands(folder: string, dir: string, orders: number): Promise<Timings> {
  const [list, backup] = [join(folder, 'members.csv'), join(folder, 'backup')];
  const rows = times(orders, (i) => `member-${i},reader${i}@example.com,2099-01-01\n`);
  writeFileSync(list, `id,email,expires\n${rows.join('')}`);
  const run = (...args: string[]) => timeCommand([...args, '--dir', dir]);
  return {
    '`order import`': await run('order', 'import', list, '--out', join(folder, 'links.csv')),
    '`order list`': await run('order', 'list'),
    '`order count`': await run('order', 'count'),
    '`order show`': await run('order', 'show', 'member-7'),
    '`voucher`': await run('voucher'),
    '`ledger backup`': await run('ledger', 'backup', backup),
    '`ledger restore`': await run('ledger', 'restore', backup),
    '`rotate`': await run('rotate'),
  };
}

/**
 * Writes a static site: `size / 10` pages in both builds, a path rule for each page, a song, and a
 * podcast's feed of `size` episodes. Returns the flags that serve it.
 */
function writeSite(folder: string, origin: string, size: number): string[] {
  const [free, paid, config] = ['public', 'members', 'gateway.json'].map((name) =>
    join(folder, name),
  ) as [string, string, string];
  const pages = times(size / 10, (i) => `story-${i}`);
  for (const build of [free, paid]) {
    mkdirSync(build);
    for (const page of pages)
      writeFileSync(join(build, `${page}.html`), build === free ? 'A teaser' : 'A story');
    writeFileSync(join(build, 'song.mp3'), Buffer.alloc(100 * size, 'la'));
  }
  const episodes = times(
    size,
    (i) => `<item><enclosure url="${origin}/episodes/${i}.mp3"/></item>\n`,
  );
  writeFileSync(join(paid, 'feed.xml'), `<rss><channel>${episodes.join('')}</channel></rss>`);
  writeFileSync(
    config,
    JSON.stringify({ version: 1, paths: pages.map((page) => ({ prefix: `/${page}` })) }),
  );
  return ['--files', free, '--member-files', paid, '--config', config];
}

async function measureAt(size: number): Promise<Timings> {
  const [folder, port] = [tempFolder(), await freePort()];
  const [dir, origin] = [join(folder, 'service'), `http://${LOOPBACK}:${port}`];
  const init = await timeCommand(['init', '--dir', dir, '--origin', origin]);
  const ledger = await timeLedgerCommands(folder, dir, size);

  const site = writeSite(folder, origin, size);
  const server = await startAnonpass(['serve', '--dir', dir, '--port', `${port}`, ...site]);
  const gateway = await startAnonpass(['gateway', '--auth', origin, '--port', '0', ...site]);
  const { line: code } = await startAnonpass(['voucher', '--dir', dir]);
  const wallet = ['--wallet', join(folder, 'wallet.json')];
  const subscribe = await timeCommand(['subscribe', origin, code, ...wallet]);
  const proxy = await startAnonpass(['proxy', origin, '--port', '0', ...wallet]);
  const proxyUrl = /http:\S+/.exec(proxy.line)?.[0] as string;
  return {
    '`init`': init,
    ...ledger,
    '`serve`, until it listens': server.timing(),
    '`gateway`, until it listens': gateway.timing(),
    '`proxy`, until it listens': proxy.timing(),
    '`subscribe`': subscribe,
    '`fetch`': await timeCommand(['fetch', `${origin}/story-7`, ...wallet]),
    '`wallet show`': await timeCommand(['wallet', 'show', ...wallet]),
    'A static page': await timeRequest(server, `${origin}/story-7`, 'A teaser'),
    'Path rules, for an oddly spelt path': await timeRequest(
      server,
      `${origin}//%73tory-7`,
      'A teaser',
    ),
    'A large static file': await timeRequest(server, `${origin}/song.mp3`, 'lala'),
    'A feed through `proxy`': await timeRequest(
      proxy,
      `${proxyUrl}/feed.xml`,
      `${proxyUrl}/episodes/7.mp3`,
      3,
    ),
  };
}

export async function measureFeatures(usualSize: number) {
  return { usualSize, usual: await measureAt(usualSize), large: await measureAt(100 * usualSize) };
}
