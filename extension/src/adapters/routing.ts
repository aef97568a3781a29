import type { State } from '../policy/state.ts';
import type { Routing } from './levers.ts';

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
