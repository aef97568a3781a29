// The part of the state that outlives the browser.

import { AnonPassError } from '../../../common/src/errors.ts';
import { DEFAULT_SETTINGS, type Settings } from '../model.ts';
import { type Identity, newSite, type SiteRecord, type State } from './state.ts';

const VERSION = 2;

/** Version 1 lacks what is optional here. */
export interface Stored {
  readonly version: number;
  readonly settings: Partial<Settings>;
  readonly sites: Record<
    string,
    Omit<SiteRecord, 'level' | 'retired' | 'identity' | 'usingAccount'> &
      Partial<Pick<SiteRecord, 'level' | 'retired'>> & {
        /** The stored name of `usingAccount`. */
        paused: boolean;
        identity: Omit<Identity, 'embeds'> & Partial<Identity>;
      }
  >;
}

export function toStored({ settings, sites }: State): Stored {
  const records = sites.map(
    ({ serviceId, origins, mode, level, usingAccount, identity, retired }) => [
      serviceId,
      { origins, mode, level, paused: usingAccount, identity, retired },
    ],
  );
  return { version: VERSION, settings, sites: Object.fromEntries(records) };
}

/** Fills in defaults for the fields that version 1 lacks. */
export function fromStored({ version, settings, sites }: Stored): State {
  if (version > VERSION) throw new AnonPassError('wallet_too_new');
  const savedProxyPort = settings.proxyPort ?? DEFAULT_SETTINGS.savedProxyPort;
  return {
    settings: { ...DEFAULT_SETTINGS, savedProxyPort, ...settings },
    sites: Object.entries(sites).map(([serviceId, { paused, ...record }]) =>
      newSite(serviceId, {
        level: 'everyday',
        retired: [],
        ...record,
        usingAccount: paused,
        identity: { embeds: [], ...record.identity },
      }),
    ),
    startedAt: 0,
  };
}
