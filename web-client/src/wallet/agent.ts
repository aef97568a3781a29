// Sets up the agent, the library that keeps the wallet and logs in, for use in a browser frame.

import * as keyed from '#core/keyed.js';
import * as pairing from '#core/public.js';
import { createLightAgent } from '../../../agent/src/agent.ts';
import { indexedDbStorage } from '../../../agent/src/indexed-db.ts';
import { fetchChannel, systemClock } from '../../../agent/src/platform.ts';
import type { Subscription, WalletStorage } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { BINARY_TYPE } from '../../../common/src/http.ts';
import type { SuiteName } from '../../../wasm-core/src/core.ts';
import { oncePerName } from '../../../wasm-core/src/once.ts';
import { wrapSuite } from '../../../wasm-core/src/suite.ts';
import { WALLET_CHANGES } from '../device.ts';
import { FILES } from '../files.ts';
import { fetchAndRenew } from './cookie.ts';
import { verifySignature } from './signature.ts';

/** Loads the WebAssembly for one suite (a plan's kind of cryptography) when it is first needed. */
const loadSuite = oncePerName(async (name: SuiteName) => {
  const glue = name === 'keyed' ? keyed : pairing;
  const { path, integrity } = FILES[name];
  const response = await fetch(path, { integrity }).catch((cause: unknown) => {
    throw new AnonPassError('network_error', undefined, { cause });
  });
  await glue.default({ module_or_path: response });
  return wrapSuite(name, glue);
});

/** A binary Content-Type would cost a CORS preflight, so servers accept this origin's bodies without one. */
function fetchWithoutPreflight(url: string, init: RequestInit): Promise<Response> {
  const isBinary = new Headers(init.headers).get('content-type') === BINARY_TYPE;
  return fetchAndRenew(url, isBinary ? { ...init, headers: {} } : init);
}

export const agentWith = (storage: WalletStorage): ReturnType<typeof createLightAgent> =>
  createLightAgent({
    storage,
    clock: systemClock,
    random: (length) => crypto.getRandomValues(new Uint8Array(length)),
    // A page cannot choose its connections, so a top-up and a login may share one.
    openChannel: () => fetchChannel(fetchWithoutPreflight),
    loadSuite,
    verifySignature,
    // The service serves this code, so checks against a cheating service would protect nobody.
    trustsService: true,
  });

export const agent = agentWith(indexedDbStorage());

export const changes = new BroadcastChannel(WALLET_CHANGES);

export async function subscriptionAt(origin: string): Promise<Subscription | undefined> {
  return (await agent.subscriptions()).find(({ origins }) => origins.includes(origin));
}
