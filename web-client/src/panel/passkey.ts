// Derives the wallet's seed from a passkey, with WebAuthn's PRF extension, which gives the same
// secret bytes (the output) each time. So nothing has to be stored anywhere to restore the wallet.
// It also means that the passkey must be made before the voucher is redeemed.

import { recoveryCodeOf } from '../../../agent/src/backup.ts';
import { toBase64url } from '../../../common/src/schemas.ts';
import { PanelError } from './parts.ts';

/** `restoreOrCreate` exists because a page can learn whether there is a passkey only by asking for it. */
export type PasskeyUse = 'create' | 'restore' | 'restoreOrCreate';

/** What a password manager shows for a new passkey. */
export interface PasskeyLabel {
  readonly site: string;
  readonly name: string;
}

/** The reader cancelled, has no passkey, or the browser would not ask here. */
export class PasskeyRefused extends PanelError {
  constructor() {
    super('passkey.cancelled');
  }
}

/** Existing seeds derive from this input, so it must never change. */
const extensions = { prf: { eval: { first: new TextEncoder().encode('anonpass/1/wallet-seed') } } };
const randomBytes = (): Uint8Array<ArrayBuffer> => crypto.getRandomValues(new Uint8Array(32));

export const hasPasskeys = (): boolean => 'PublicKeyCredential' in window;

function orRefused(asked: Promise<Credential | null>): Promise<PublicKeyCredential> {
  return asked.catch(() => Promise.reject(new PasskeyRefused())) as Promise<PublicKeyCredential>;
}

function create({ site, name }: PasskeyLabel): Promise<PublicKeyCredential> {
  const publicKey: PublicKeyCredentialCreationOptions = {
    rp: { name: site },
    user: { id: randomBytes(), name, displayName: name },
    // No server ever sees this credential, so there is nobody to set a challenge.
    challenge: randomBytes(),
    // The COSE ids of ES256, EdDSA and RS256.
    pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: 'public-key', alg })),
    authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
    extensions,
  };
  return orRefused(navigator.credentials.create({ publicKey }));
}

function get(id?: BufferSource): Promise<PublicKeyCredential> {
  const publicKey: PublicKeyCredentialRequestOptions = {
    challenge: randomBytes(),
    userVerification: 'required',
    allowCredentials: id && [{ type: 'public-key', id }],
    extensions,
  };
  return orRefused(navigator.credentials.get({ publicKey }));
}

const outputOf = (credential: PublicKeyCredential): BufferSource | undefined =>
  credential.getClientExtensionResults().prf?.results?.first;

async function createWithOutput(label: PasskeyLabel): Promise<BufferSource | undefined> {
  const made = await create(label);
  // Some authenticators report PRF support and output only at a sign-in, not at creation.
  const output = outputOf(made) ?? outputOf(await get(made.rawId));
  if (!output) {
    // Asks the password manager to drop a passkey that would restore nothing.
    const signals = PublicKeyCredential as {
      signalUnknownCredential?(options: object): Promise<void>;
    };
    const credential = { rpId: location.hostname, credentialId: made.id };
    signals.signalUnknownCredential?.(credential).catch(() => {});
  }
  return output;
}

/** Gives the recovery code that a passkey stands for. */
export async function askPasskey(use: PasskeyUse, label: PasskeyLabel): Promise<string> {
  const found = use === 'create' ? undefined : get().then(outputOf);
  // The site's own sign-in may have a passkey here too, which has no output.
  const existing = await (use === 'restore' ? found : found?.catch(() => undefined));
  const output = existing ?? (use === 'restore' ? undefined : await createWithOutput(label));
  if (!output) throw new PanelError('passkey.unfit');
  return recoveryCodeOf({ seed: toBase64url(new Uint8Array(output as ArrayBuffer)), salts: {} });
}
