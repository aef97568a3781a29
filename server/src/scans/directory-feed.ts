// Gives a transit gate the service's public keys, from the latest copy of its signed directory.

import type { Service } from '../../../common/src/directory.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import {
  type DirectorySource,
  RemoteDirectory,
} from '../../../common/src/node/remote-directory.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import { publicKeyOpener } from '../keys/bundle.ts';
import { type ActiveKey, KeySet } from '../keys/keyring.ts';

export interface DirectoryFeed {
  service(): Service;
  findKey(keyId: string): Promise<ActiveKey | undefined>;
  close(): void;
}

/** Accepts only directories of `serviceId`, or without one, of the service that it first finds. */
export async function openDirectoryFeed(
  source: DirectorySource & { readonly serviceId?: string },
  logger: Logger,
): Promise<DirectoryFeed> {
  const core = await loadCore();
  const open = await publicKeyOpener(core);
  const remote = new RemoteDirectory(source, source.serviceId, logger);
  await remote.refresh().catch((error) => {
    remote.close();
    throw error;
  });

  let keys: KeySet | undefined;
  const latest = (): KeySet => {
    const body = remote.copy?.body as string;
    if (keys?.directory === body) return keys;
    const fresh = new KeySet(body, core, open);
    keys?.retire();
    keys = fresh;
    return fresh;
  };

  return {
    service: () => latest().service,
    async findKey(keyId) {
      // An unknown key may be newer than this copy of the directory.
      if (!latest().find(keyId)) await remote.refresh().catch(() => {});
      return latest().find(keyId);
    },
    close() {
      remote.close();
      keys?.retire();
    },
  };
}
