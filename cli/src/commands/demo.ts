import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { port, wholeNumber } from '../options.ts';

/** With the default epoch of 5 seconds, a pass then lasts one day. */
const EPOCHS_PER_PERIOD = 17_280;

interface Flags {
  readonly port: number;
  readonly dir?: string;
  readonly music?: string;
  readonly epoch: number;
  readonly period?: number;
  readonly open?: boolean;
}

export function addDemoCommand(program: Command): void {
  program
    .command('demo')
    .description('run a news site, music, transit and an access proxy on this computer')
    .option('--port <port>', 'the front page; the next six are used too if free', port, 8400)
    .option('--music <folder>', 'audio files to play (default: synthesized tracks)')
    .option('--dir <folder>', 'keep keys and vouchers here (default: forget them on exit)')
    .option('--epoch <seconds>', 'the length of an epoch', wholeNumber(1, 3600), 5)
    .option(
      '--period <seconds>',
      `whole epochs (default: ${EPOCHS_PER_PERIOD} of them)`,
      wholeNumber(1, 2 ** 31),
    )
    .option('--open', 'open a browser with the extension loaded')
    .action(async (flags: Flags) => {
      const scratch = await mkdtemp(join(tmpdir(), 'anonpass-demo-'));
      try {
        await run(flags, scratch);
      } finally {
        // The browser's helpers may still be writing to its profile.
        await rm(scratch, { recursive: true, maxRetries: 5 });
      }
    });
}

async function run(flags: Flags, scratch: string): Promise<void> {
  const { startDemo } = await import('../../../demo-site/src/index.ts');
  const { EXTENSION_DIR, openBrowser } = await import('../../../demo-site/src/browser.ts');
  const stopped = Promise.race(
    ['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)),
  );
  const demo = await startDemo({
    port: flags.port,
    dir: flags.dir ?? scratch,
    music: flags.music,
    epochSeconds: flags.epoch,
    periodSeconds: flags.period ?? flags.epoch * EPOCHS_PER_PERIOD,
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EADDRINUSE') throw error;
    throw new Error(`Port ${flags.port} is in use. Choose another with --port.`);
  });
  for (const file of demo.library.skipped) {
    console.warn(`Left out ${JSON.stringify(file)}: it is not audio, or can't be read.`);
  }
  console.log(`listening on ${demo.url}`);

  const closeBrowser = flags.open
    ? await openBrowser(demo.url, join(scratch, 'browser')).catch((error: Error) =>
        console.log(`No browser was opened. ${error.message}`),
      )
    : undefined;
  if (!closeBrowser) {
    console.log(`
Next, open ${demo.url} in Chromium or Chrome. To add the extension,
go to chrome://extensions, turn on "Developer mode", choose "Load unpacked" and pick
${EXTENSION_DIR}`);
  }
  console.log('\nPress Ctrl+C to stop.');

  await stopped;
  await closeBrowser?.();
  await demo.close();
}
