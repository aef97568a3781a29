// The Content-Security-Policy of the wallet's frame: the iframe in which the in-page client keeps a
// reader's passes. Nothing else in that frame differs between services.

import { hash } from 'node:crypto';
import type { Service } from '../../../common/src/directory.ts';
import { clientFiles, clientManifest } from './files.ts';

export function framePolicy({ origins, authUrl }: Service): string {
  const { files, frameScript } = clientManifest();
  return [
    "default-src 'none'",
    `script-src '${frameScript}' '${files.wallet?.integrity}' '${files.ed25519?.integrity}' 'wasm-unsafe-eval'`,
    `connect-src 'self' ${[...new Set([...origins, authUrl])].join(' ')}`,
    `frame-ancestors ${origins.join(' ')}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
}

const versions = new WeakMap<Service, string>();

/** Changes with the release and with the policy, so a frame that is cached under it is never stale. */
export function frameVersion(service: Service | undefined): string | undefined {
  if (!service?.inPage) return undefined;
  if (!versions.has(service)) {
    const all = `${clientFiles().page?.integrity} ${service.inPage.origin} ${framePolicy(service)}`;
    versions.set(service, hash('sha256', all).slice(0, 16));
  }
  return versions.get(service);
}
