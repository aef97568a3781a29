// Meridian Metro: a ticket office, which holds the secret keys, and gates that need none.

import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  createAuthServer,
  createScanVerifier,
  initService,
  type ServiceConfig,
} from 'anonpass/server';
import Fastify from 'fastify';
import { listen } from '../listen.ts';
import { createCardReader } from './cards.ts';
import { gate } from './gates.ts';
import { pages } from './pages.ts';
import { EPOCH_SECONDS, LOCKOUT_EPOCHS, WEEK_MS } from './terms.ts';
import { ticketOffice } from './ticket-office.ts';

const NAME = 'Meridian Metro';
const GATES = ['north', 'south'];

export interface TransitOptions {
  readonly dir: string;
  readonly port: number;
  readonly homeUrl: string;
  /** Lets gates in other processes share this one's held tokens. */
  readonly redis?: string;
  readonly now?: () => number;
}

export interface Transit {
  readonly url: string;
  close(): Promise<void>;
}

/**
 * Keeps an earlier run's secret seed, so that its passes still work, but rewrites its config, as
 * the port may have changed.
 */
async function prepareFolder(dir: string, origin: string): Promise<void> {
  const config: ServiceConfig = {
    version: 1,
    name: NAME,
    origins: [origin],
    epochSeconds: EPOCH_SECONDS,
    periodSeconds: WEEK_MS / 1000,
    plans: [
      { id: 'unlimited', name: 'Unlimited rides', suite: 'public', lockoutEpochs: LOCKOUT_EPOCHS },
    ],
  };
  const path = join(dir, 'config.json');
  if (existsSync(path)) await writeFile(path, JSON.stringify(config));
  else await initService(dir, config);
}

export async function startTransit(options: TransitOptions): Promise<Transit> {
  const { dir, port, homeUrl, redis, now = Date.now } = options;
  // The signed directory names the port, so the port comes first.
  const listener = await listen(port);
  const { origin } = new URL(`http://localhost:${listener.port}`);

  const app = Fastify();
  const close = async (): Promise<void> => {
    await listener.close();
    await app.close();
  };
  try {
    await prepareFolder(dir, origin);
    const auth = await createAuthServer({ dir, now });
    app.addHook('onClose', () => auth.close());
    const verifier = await createScanVerifier({
      directory: () => auth.directory(),
      dir,
      redis,
      now,
    });
    app.addHook('onClose', () => verifier.close());
    const cards = createCardReader(NAME);
    app.addHook('onClose', () => cards.close());

    await app.register(auth.plugin).register(ticketOffice, { auth, now });
    for (const name of GATES)
      await app.register(gate, { prefix: `/gate/${name}`, verifier, cards });
    await app.register(pages, { gates: GATES, homeUrl });
    await app.ready();
  } catch (error) {
    await close();
    throw error;
  }
  listener.serve(app.routing);
  return { url: `${origin}/`, close };
}
