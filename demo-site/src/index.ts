// Starts the demo: one service for news, music and the access proxy, and another for transit.

import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  type AuthServer,
  createAuthServer,
  initService,
  type ServiceConfig,
} from 'anonpass/server';
import { createAlmanac } from './access/almanac.ts';
import { createGalley } from './access/galley.ts';
import { SITE_NAME } from './layout.ts';
import { type Listener, listen } from './listen.ts';
import { startBackOffice } from './membership/index.ts';
import { type Library, readLibrary, synthesizeLibrary } from './music/library.ts';
import { CHECKOUT_PATH } from './news/checkout.ts';
import { Records } from './news/records.ts';
import { SEARCHES } from './search.ts';
import { createSite } from './site.ts';
import { startTransit } from './transit/index.ts';

export interface DemoOptions {
  /** The ports after it are used too, where they are free. */
  readonly port: number;
  readonly dir: string;
  readonly music?: string;
  readonly epochSeconds: number;
  readonly periodSeconds: number;
}

export interface Demo {
  readonly url: string;
  readonly library: Library;
  close(): Promise<void>;
}

interface Closable {
  close(): PromiseLike<unknown>;
}

export async function startDemo(options: DemoOptions): Promise<Demo> {
  const started: Closable[] = [];
  const closeLater = <Part extends Closable>(part: Part): Part => {
    started.unshift(part);
    return part;
  };
  const close = async (): Promise<void> => {
    for (const part of started.splice(0)) await part.close();
  };
  try {
    return { ...(await assemble(options, closeLater)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function assemble(
  options: DemoOptions,
  closeLater: <Part extends Closable>(part: Part) => Part,
): Promise<Omit<Demo, 'close'>> {
  const { port, dir, music } = options;
  /** Starts on the port `offset` above the demo's own, or on any free port if that one is taken. */
  const startNearPort = <Part>(
    offset: number,
    start: (port: number) => Promise<Part>,
  ): Promise<Part> => start(port && port + offset).catch(() => start(0));

  const home = closeLater(await listen(port));
  const media = closeLater(await startNearPort(1, listen));
  const relays = [
    closeLater(await startNearPort(2, listen)),
    closeLater(await startNearPort(3, listen)),
  ] as const;
  // The in-page wallet has an origin of its own, which the site's scripts cannot reach into.
  const wallet = closeLater(await startNearPort(5, listen));
  const url = localhostOrigin(home);

  const library = await (music ? readLibrary(music) : synthesizeLibrary(join(dir, 'music')));

  const transitDir = join(dir, 'transit');
  await mkdir(transitDir, { recursive: true });
  const transit = closeLater(
    await startNearPort(4, (free) => startTransit({ dir: transitDir, port: free, homeUrl: url })),
  );

  const upstreams = [closeLater(await listen(0)), closeLater(await listen(0))] as const;
  const almanac = createAlmanac(ipOrigin(upstreams[0]));
  const galley = createGalley(ipOrigin(upstreams[1]), almanac.origin);
  await Promise.all([almanac.app.ready(), galley.app.ready()]);
  upstreams[0].serve(almanac.app.routing);
  upstreams[1].serve(galley.app.routing);

  const records = new Records();
  const origins = [
    ...[home, media, ...relays].map(localhostOrigin),
    ...[home, media].map(ipOrigin),
  ];
  const auth = closeLater(await openService(options, origins, localhostOrigin(wallet), records));
  const backOffice = closeLater(
    await startBackOffice(auth, closeLater(await startNearPort(6, listen))),
  );
  const site = closeLater(
    await createSite({
      auth,
      backOffice,
      records,
      library,
      mediaPort: media.port,
      transitUrl: transit.url,
      sites: {
        almanac: { site: almanac, origin: localhostOrigin(relays[0]) },
        galley: { site: galley, origin: localhostOrigin(relays[1]) },
      },
    }),
  );
  for (const listener of [home, media, wallet, ...relays]) listener.serve(site.routing);
  return { url, library };
}

const localhostOrigin = ({ port }: Listener): string => new URL(`http://localhost:${port}`).origin;
const ipOrigin = ({ port }: Listener): string => new URL(`http://127.0.0.1:${port}`).origin;

async function openService(
  options: DemoOptions,
  origins: string[],
  walletOrigin: string,
  records: Records,
): Promise<AuthServer> {
  const { epochSeconds, periodSeconds } = options;
  const dir = join(options.dir, 'news');
  const config = {
    name: SITE_NAME,
    origins,
    accountPaths: [CHECKOUT_PATH],
    inPage: { origin: walletOrigin },
    memberPages: true,
    epochSeconds,
    periodSeconds,
    plans: [{ id: 'standard', name: 'Standard', allowances: [SEARCHES] }],
  };
  if (existsSync(dir)) await updateConfig(dir, config);
  else await initService(dir, config);
  return createAuthServer({ dir, observe: (record) => records.noteAuth(record) });
}

/** Updates the config left by an earlier run. Throws if that would break its subscriptions. */
async function updateConfig(dir: string, config: ServiceConfig): Promise<void> {
  const path = join(dir, 'config.json');
  const saved = { inPage: config.inPage, ...JSON.parse(await readFile(path, 'utf8')) };
  const fixed = ['origins', 'inPage', 'epochSeconds', 'periodSeconds'] as const;
  if (fixed.some((name) => !isDeepStrictEqual(saved[name], config[name]))) {
    throw new Error(
      `${dirname(dir)} holds a demo at ${saved.origins[0]} with other ports, epochs or periods. ` +
        'Start it as before, with the same ports free, or choose another folder.',
    );
  }
  await writeFile(path, JSON.stringify({ ...saved, ...config }, null, 2));
}
