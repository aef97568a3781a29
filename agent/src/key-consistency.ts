// A key, plan or auth URL of one's own is a name tag. These checks refuse the directory that
// would make one work. They compare it only with the passes held: any other key that a wallet
// remembered could be changed later to see who objects.

import { keyTerms, type Plan, type Service } from '../../common/src/directory.ts';
import type { Calendar } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { fromBase64url, toBase64url } from '../../common/src/schemas.ts';
import type { Context } from './context.ts';
import type { StoredPass } from './wallet-format.ts';

type KeySlot = { readonly plan: string; readonly period: number };
type KeyRecord = KeySlot & { readonly id: string };

export function findSlot<Item extends KeySlot>(
  items: readonly Item[],
  { plan, period }: KeySlot,
): Item | undefined {
  return items.find((item) => item.plan === plan && item.period === period);
}

function contradicts(service: Service, known: readonly KeyRecord[]): boolean {
  return known.some((key) => (findSlot(service.issuerKeys, key)?.id ?? key.id) !== key.id);
}

export function checkAgainstPasses(service: Service, passes: readonly StoredPass[]): void {
  if (
    contradicts(
      service,
      passes.map((pass) => ({ ...pass, id: pass.keyId })),
    )
  ) {
    throw new AnonPassError('key_mismatch', 'Your pass was issued under another key.');
  }
}

export function checkCalendar(service: Calendar, known: Calendar): void {
  if (service.epochSeconds !== known.epochSeconds || service.periodEpochs !== known.periodEpochs) {
    throw new AnonPassError('key_mismatch', 'Its epochs or periods have another length.');
  }
}

/** The mirror may lag by some periods, but must vouch for the keys of this one. */
export function checkAgainstMirror(service: Service, mirror: Service, period: number): void {
  const lasting = ({ serviceId, authUrl, origins, accountPaths, plans }: Service): string =>
    JSON.stringify([serviceId, authUrl, origins, accountPaths, plans]);
  const sameCalendar =
    service.epochSeconds === mirror.epochSeconds && service.periodEpochs === mirror.periodEpochs;
  if (
    lasting(service) !== lasting(mirror) ||
    !sameCalendar ||
    contradicts(service, mirror.issuerKeys)
  ) {
    throw new AnonPassError('mirror_mismatch');
  }
  if (
    service.issuerKeys.some((key) => key.period === period && !findSlot(mirror.issuerKeys, key))
  ) {
    throw new AnonPassError('mirror_unavailable', 'Its copy is out of date.');
  }
}

/** The id is recomputed, because the directory's word for it proves nothing. */
export async function checkPassIsPublished(
  context: Context,
  service: Service,
  pass: StoredPass,
  { suite: suiteName }: Plan,
): Promise<void> {
  const plan = service.plans.find(({ id }) => id === pass.plan);
  const key = findSlot(service.issuerKeys, pass);
  const suite = await context.loadSuite(suiteName);
  const published =
    plan?.suite === suiteName &&
    key?.publicKey === pass.publicKey &&
    toBase64url(suite.keyId(keyTerms(service, plan, pass.period), fromBase64url(key.publicKey)));
  if (published !== pass.keyId) {
    throw new AnonPassError(
      'key_mismatch',
      "Your pass's key is not the one that others are shown.",
    );
  }
}
