// A passkey's PRF output is the wallet's seed, so nothing has to be stored anywhere to restore it.
// The other side of that: the passkey must be made before the voucher is redeemed.

import { recoveryCodeOf } from '../../../agent/src/backup.ts';
import { toBase64url } from '../../../common/src/schemas.ts';

export type PasskeyUse = 'create' | 'restore';

/** The label is a stored format. */
const extensions = { prf: { eval: { first: new TextEncoder().encode('anonpass/1/wallet-seed') } } };
const randomBytes = (): Uint8Array<ArrayBuffer> => crypto.getRandomValues(new Uint8Array(32));

export class PasskeyError extends Error {}

export const hasPasskeys = (): boolean => 'PublicKeyCredential' in window;

function create(site: string): Promise<Credential | null> {
  const name = `Subscription to ${site}, ${new Date().toLocaleDateString()}`;
  return navigator.credentials.create({
    publicKey: {
      rp: { name: site },
      user: { id: randomBytes(), name, displayName: name },
      // No server ever sees this credential, so there is nobody to set a challenge.
      challenge: randomBytes(),
      pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: 'public-key', alg })),
      authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
      extensions,
    },
  });
}

function get(id?: BufferSource): Promise<Credential | null> {
  const allowCredentials = id && [{ type: 'public-key' as const, id }];
  return navigator.credentials.get({
    publicKey: {
      challenge: randomBytes(),
      userVerification: 'required',
      allowCredentials,
      extensions,
    },
  });
}

/** Gives the recovery code that a passkey stands for. */
export async function askPasskey(use: PasskeyUse, site: string): Promise<string> {
  const prfOf = async (asked: Promise<Credential | null>) => {
    const credential = (await asked.catch((cause: unknown) => {
      throw new PasskeyError(
        'The passkey was cancelled, or this browser would not ask for it here.',
        { cause },
      );
    })) as PublicKeyCredential;
    return { id: credential.rawId, ...credential.getClientExtensionResults().prf };
  };
  let prf = await prfOf(use === 'create' ? create(site) : get());
  // Security keys give their output only on a later use.
  if (prf.enabled && !prf.results) prf = await prfOf(get(prf.id));
  if (!prf.results)
    throw new PasskeyError('This passkey cannot hold a subscription. Use a recovery code instead.');
  return recoveryCodeOf({
    seed: toBase64url(new Uint8Array(prf.results.first as ArrayBuffer)),
    salts: {},
  });
}
