// The part of the policy's state that decides which requests go through the proxy.

import type { Level } from '../model.ts';
import type { State } from '../policy/state.ts';

export interface Routing {
  /** A SOCKS5 proxy on this computer. */
  readonly proxyPort: number | null;
  readonly sites: readonly {
    readonly origins: readonly string[];
    readonly identityId: string;
    /** Firefox's cookie stores in which the identity lives. */
    readonly stores: readonly string[];
    readonly level: Level;
  }[];
}

export function routingOf({ settings, sites }: State): Routing {
  return {
    proxyPort: settings.proxyPort,
    sites: sites.map(({ origins, identity, retired, level }) => ({
      origins,
      identityId: identity.id,
      stores: [...retired, ...(identity.container ? [identity.container] : [])],
      level,
    })),
  };
}
