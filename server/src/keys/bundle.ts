// A key bundle lets a server check logins of the `public` suite for a few periods (weeks, by
// default). It has no issuer secret and no root key, so that server cannot make a pass. The file is
// still secret, because its ticket keys sign the tickets with which gateways admit a session.

import * as v from 'valibot';
import { keyTerms, openDirectory } from '../../../common/src/directory.ts';
import { periodAt, periodStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { createLogger } from '../../../common/src/node/logger.ts';
import { fromBase64url, id, toBase64url, wholeNumber } from '../../../common/src/schemas.ts';
import type { Core, Verifier } from '../../../wasm-core/src/core.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import { AllowanceCounts } from '../allowances/counts.ts';
import { createJson, expectShape, readJson } from '../files.ts';
import { openLedger } from '../ledger/open.ts';
import { loadService, type ServiceSource } from '../service-dir.ts';
import { withRedis } from '../stores.ts';
import type { KeySource, OpenKey } from './keyring.ts';
import { SeedKeys } from './seed.ts';

const Period = v.object({ period: wholeNumber, directory: v.string(), ticketSeed: id });
const Bundle = v.object({ version: v.literal(1), periods: v.tupleWithRest([Period], Period) });

/**
 * Writes a bundle that lasts for the current period and `periods - 1` more. Returns the time at
 * which it runs out, in Unix milliseconds.
 */
export async function exportBundle(
  source: ServiceSource & { readonly redis?: string },
  file: string,
  periods: number,
  time: number,
): Promise<number> {
  const keys = await SeedKeys.load(await loadService(source));
  if (!keys.config.plans.some(({ suite }) => suite === 'public')) {
    throw new Error('No plan uses the public suite, and keyed logins need the seed to verify.');
  }
  const counts = await loadAllowanceCounts(keys, source, time);
  const current = periodAt(keys.calendar, time);
  // The previous period too, for a clock that is a little behind.
  const covered = Array.from({ length: periods + 1 }, (_, i) => current - 1 + i);
  await createJson(file, {
    version: 1,
    periods: covered.map((period) => ({
      period,
      directory: keys.directory(period, counts.published(period)),
      ticketSeed: toBase64url(keys.ticketSeed(period)),
    })),
  });
  return periodStart(keys.calendar, current + periods);
}

/** Reads the allowance counts from the ledger, which is opened only if a plan has allowances. */
async function loadAllowanceCounts(
  keys: SeedKeys,
  { dir, redis: url }: { readonly dir?: string; readonly redis?: string },
  time: number,
): Promise<AllowanceCounts> {
  const counts = new AllowanceCounts(keys.config, keys.calendar, () => time);
  if (!keys.config.plans.some(({ allowances }) => allowances?.length)) return counts;
  const logger = createLogger();
  await withRedis(url, { logger, durable: true }, async (redis) => {
    const ledger = await openLedger({ keys, dir, redis, logger, role: 'billing' });
    await counts.refresh(ledger)?.finally(ledger.close);
    redis?.close();
  });
  return counts;
}

/** Returns a function that loads a verifier from a published key, for `public` plans only. */
export async function publicKeyOpener(core: Core): Promise<OpenKey<Verifier>> {
  const suite = await core.suite('public');
  return (plan, { period, publicKey }, service) =>
    plan.suite === 'public'
      ? suite.verifier(keyTerms(service, plan, period), fromBase64url(publicKey))
      : undefined;
}

export async function loadBundle(file: string): Promise<KeySource<Verifier> & { endsAt: number }> {
  const content = await readJson(file);
  if (content === undefined) throw new Error(`There is no ${file}. Make one with anonpass bundle.`);
  const { periods } = expectShape(Bundle, content, file);
  const core = await loadCore();
  const calendar = openDirectory(periods[0].directory, (...args) => core.verifyDirectory(...args));
  const entry = (wanted: number): v.InferOutput<typeof Period> => {
    const found = periods.find(({ period }) => period === wanted);
    if (found) return found;
    throw new AnonPassError('directory_unavailable', "The server's key bundle has run out.");
  };
  return {
    core,
    calendar,
    endsAt: periodStart(calendar, Math.max(...periods.map(({ period }) => period)) + 1),
    directory: (period) => entry(period).directory,
    open: await publicKeyOpener(core),
    ticketSeed: (period) => fromBase64url(entry(period).ticketSeed),
  };
}
