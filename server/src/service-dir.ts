// The folder that `anonpass init` makes, and the environment variables that override it.

import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { appendFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { type Config, parseConfig, type ServiceConfig, TrustedProxies } from './config.ts';
import { alreadyExists, createJson, parseJson, readJson, throwMissingFile } from './files.ts';
import { SeedKeys, type ServiceSecrets } from './keys/seed.ts';
import { loadSeed, SEED_BYTES, SEED_FILE, seedFileOf } from './keys/seed-file.ts';
import { MARKER_FILE, writeMarker } from './ledger/marker.ts';

const CONFIG_FILE = 'config.json';
/** Names only our own files, because the folder may be a project with a `.gitignore` already. */
const GIT_IGNORE = `
# Anon-Pass's secret, its databases and its locks.
/${SEED_FILE}*
/ledger.sqlite*
/spent.sqlite*
/restoring.sqlite*
/replaced-*
/serving.lock
/move.lock
/rotate.lock
`;

const splitList = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
const OVERRIDES: Record<string, [keyof Config, (text: string, variable: string) => unknown]> = {
  ANONPASS_NAME: ['name', String],
  ANONPASS_ORIGINS: ['origins', splitList],
  ANONPASS_AUTH_URL: ['authUrl', String],
  ANONPASS_ACCOUNT_PATHS: ['accountPaths', splitList],
  ANONPASS_IN_PAGE: ['inPage', parseJson],
  // Setting a mail server turns on the pages where members ask for their link by mail.
  ANONPASS_SMTP_URL: ['memberPages', Boolean],
  ANONPASS_EPOCH_SECONDS: ['epochSeconds', Number],
  ANONPASS_PERIOD_SECONDS: ['periodSeconds', Number],
  ANONPASS_MAX_AHEAD: ['maxAhead', Number],
  ANONPASS_PLANS: ['plans', parseJson],
  ANONPASS_TICKET_KEYS: ['ticketKeys', (text) => splitList(text).map(Number)],
  ANONPASS_FAILURES_PER_MINUTE: ['failuresPerMinute', Number],
  ANONPASS_TRUST_PROXY: ['trustProxy', splitList],
};

/** A folder made by `anonpass init`, or its two parts held in memory. */
export type ServiceSource =
  | { readonly dir: string }
  | { readonly dir?: undefined; readonly seed: Uint8Array; readonly config: ServiceConfig };

/** Writes a new seed and a config into `dir`, never over existing ones. Returns the service id. */
export async function initService(dir: string, settings: ServiceConfig): Promise<string> {
  const config = parseConfig(settings);
  const [seedPath, configPath] = [join(dir, SEED_FILE), join(dir, CONFIG_FILE)];
  const existing = [seedPath, configPath, join(dir, MARKER_FILE)].find(existsSync);
  if (existing) throw alreadyExists(existing);
  const seed = randomBytes(SEED_BYTES);
  const { serviceId } = await SeedKeys.load({ seed, config });
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await createJson(seedPath, seedFileOf(seed));
  await createJson(configPath, config);
  await appendFile(join(dir, '.gitignore'), GIT_IGNORE, { mode: 0o600 });
  // An empty marker shows that this is the service's own folder, which may start a ledger.
  await writeMarker(dir, {});
  return serviceId;
}

export async function loadService(source: ServiceSource): Promise<ServiceSecrets> {
  if (source.dir !== undefined) {
    return { seed: await loadSeed(source.dir), config: await loadConfig(source.dir) };
  }
  if (!(source.seed instanceof Uint8Array) || source.seed.length !== SEED_BYTES) {
    throw new Error(`Give either dir, or a config and a seed of ${SEED_BYTES} random bytes.`);
  }
  return { seed: Uint8Array.from(source.seed), config: parseConfig(source.config) };
}

/** For a server that has no config file. */
export function trustProxyFromEnvironment(): string[] {
  const proxies = splitList(process.env.ANONPASS_TRUST_PROXY ?? '');
  if (v.is(TrustedProxies, proxies)) return proxies;
  throw new Error('ANONPASS_TRUST_PROXY must list IP addresses, ranges or "loopback".');
}

async function loadConfig(dir: string): Promise<Config> {
  const path = join(dir, CONFIG_FILE);
  const given = Object.entries(OVERRIDES).filter(([variable]) => process.env[variable]?.trim());
  // The origins are the only required setting, so their variable can replace the whole file.
  const file =
    (await readJson(path)) ?? (process.env.ANONPASS_ORIGINS ? {} : throwMissingFile(path));
  if (given.length === 0) return parseConfig(file, path);
  const overrides = given.map(([variable, [setting, parse]]) => [
    setting,
    parse(`${process.env[variable]}`.trim(), variable),
  ]);
  const source = `${path}, with ${given.map(([variable]) => variable).join(' and ')},`;
  return parseConfig({ ...file, ...Object.fromEntries(overrides) }, source);
}
