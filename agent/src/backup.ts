// Moving a wallet to another device: its seed as a typed code, or all of it under a passphrase.

import { xchacha20poly1305 } from '@noble/ciphers/chacha.js';
import { equalBytes } from '@noble/ciphers/utils.js';
import { scryptAsync } from '@noble/hashes/scrypt.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import * as v from 'valibot';
import { AnonPassError } from '../../common/src/errors.ts';
import {
  base64url,
  describeIssue,
  fromBase64url,
  id,
  toBase64url,
} from '../../common/src/schemas.ts';
import { formatCode, parseCode } from '../../common/src/typed-codes.ts';
import type { Context } from './context.ts';
import { SALT_BYTES, SALT_NAME_BYTES, SEED_BYTES, type Seeds, saltName } from './seeds.ts';
import { addUsage } from './used-indices.ts';
import { addSpans } from './wallet.ts';
import {
  EXPORT_FORMAT,
  parseHeader,
  parseWallet,
  type StoredSubscription,
  serializeWallet,
  WALLET_FORMAT,
  type WalletData,
} from './wallet-format.ts';

const CHECKSUM_BYTES = 2;
const SALT_ENTRY_BYTES = SALT_NAME_BYTES + SALT_BYTES;
const MAX_SALTS = 64;
/** Fixed by the export's version, so that a file cannot ask for more memory. */
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, dkLen: 32 };
const NONCE_BYTES = 24;
const SCRYPT_SALT_BYTES = 32;
const MIN_PASSPHRASE_LENGTH = 8;

const Export = v.object({
  format: v.literal(EXPORT_FORMAT),
  version: v.literal(1),
  salt: id,
  nonce: v.pipe(base64url, v.length(32)),
  ciphertext: v.pipe(v.string(), v.regex(/^[\w-]+$/, 'Expected base64url')),
});

/** A version byte, the seed, each salt after its name, and a checksum. Version 1 has no salts. */
function encodeSeeds({ seed, salts }: Seeds): Uint8Array {
  const entries = Object.entries(salts).sort().flat();
  const version = Uint8Array.of(entries.length === 0 ? 1 : 2);
  const body = concatBytes(version, ...[seed, ...entries].map((text) => fromBase64url(text)));
  return concatBytes(body, sha256(body).subarray(0, CHECKSUM_BYTES));
}

function decodeSeeds(bytes: Uint8Array): Seeds {
  const read = (at: number, length: number): string => toBase64url(bytes.subarray(at, at + length));
  const salts: Seeds['salts'] = {};
  for (let at = 1 + SEED_BYTES; at < bytes.length - CHECKSUM_BYTES; at += SALT_ENTRY_BYTES) {
    salts[read(at, SALT_NAME_BYTES)] = read(at + SALT_NAME_BYTES, SALT_BYTES);
  }
  return { seed: read(1, SEED_BYTES), salts };
}

export function recoveryCodeOf(seeds: Seeds): string {
  return formatCode(encodeSeeds(seeds));
}

/** Uses `update`, so that a wallet with no seed yet gets one, and stores it. */
export function recoveryCode({ wallet }: Context): Promise<string> {
  return wallet.update(recoveryCodeOf);
}

/** The code's length depends on its number of salts, so each number is tried in turn. */
export async function recover({ wallet }: Context, code: string): Promise<void> {
  const isWellFormed = (bytes: Uint8Array): boolean =>
    equalBytes(bytes, encodeSeeds(decodeSeeds(bytes)));
  for (let saltCount = 0; saltCount <= MAX_SALTS; saltCount++) {
    const bytes = parseCode(code, 1 + SEED_BYTES + saltCount * SALT_ENTRY_BYTES + CHECKSUM_BYTES);
    if (bytes && isWellFormed(bytes))
      return wallet.update((data) => adoptSeeds(data, decodeSeeds(bytes)));
  }
  throw new AnonPassError('recovery_code_malformed');
}

/**
 * Takes over a backup's seed and salts, but keeps the salts that existing passes depend on. Throws
 * if the wallet has subscriptions under another seed.
 */
function adoptSeeds(wallet: WalletData, { seed, salts }: Seeds): void {
  if (wallet.seed !== seed && wallet.subscriptions.length > 0)
    throw new AnonPassError('wallet_not_empty');
  const namesInUse = wallet.subscriptions.map(({ serviceId }) => saltName(wallet, serviceId));
  wallet.seed = seed;
  wallet.salts = Object.fromEntries([
    ...Object.entries(salts).filter(([name]) => !namesInUse.includes(name)),
    ...Object.entries(wallet.salts).filter(([name]) => namesInUse.includes(name)),
  ]);
}

async function cipherFor(passphrase: string, salt: Uint8Array, nonce: Uint8Array) {
  // Keyboards differ in how they compose accents.
  const key = await scryptAsync(passphrase.normalize('NFKC'), salt, SCRYPT);
  return xchacha20poly1305(key, nonce, utf8ToBytes('anonpass/1/wallet-export'));
}

/** Drops the state of this device's sessions, which another device must not continue. */
function withoutSessions(subscription: StoredSubscription): StoredSubscription {
  const { session, visit, stop, scan, departure, ...rest } = subscription;
  return rest;
}

export async function exportWallet(
  { wallet, random }: Context,
  passphrase: string,
): Promise<string> {
  if (passphrase.length < MIN_PASSPHRASE_LENGTH) throw new AnonPassError('passphrase_too_short');
  // `update` gives a new wallet its seed, and stores it.
  const data = await wallet.update((stored) => stored);
  const subscriptions = data.subscriptions.map(withoutSessions);
  const [salt, nonce] = [random(SCRYPT_SALT_BYTES), random(NONCE_BYTES)];
  const plaintext = utf8ToBytes(serializeWallet({ ...data, subscriptions }));
  const file: v.InferOutput<typeof Export> = {
    format: EXPORT_FORMAT,
    version: 1,
    salt: toBase64url(salt),
    nonce: toBase64url(nonce),
    ciphertext: toBase64url((await cipherFor(passphrase, salt, nonce)).encrypt(plaintext)),
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** Returns the wallet's JSON from an encrypted export, or from a plain wallet file. */
async function decrypt(text: string, passphrase: string): Promise<string> {
  // Both formats begin with their name, so even a truncated file can be recognised.
  if (!text.includes(`"${WALLET_FORMAT}`)) throw new AnonPassError('not_a_wallet');
  const header = parseHeader(text);
  // A plain wallet file, as the commands write it, needs no passphrase.
  if (header.format !== EXPORT_FORMAT) return text;
  const file = v.safeParse(Export, header);
  if (!file.success) throw new AnonPassError('wallet_damaged', describeIssue(file.issues));
  const { salt, nonce, ciphertext } = file.output;
  const cipher = await cipherFor(passphrase, fromBase64url(salt), fromBase64url(nonce));
  try {
    return new TextDecoder().decode(cipher.decrypt(fromBase64url(ciphertext)));
  } catch {
    throw new AnonPassError('passphrase_wrong');
  }
}

/**
 * Adds the subscriptions that this wallet lacks. It also merges the records of used tokens and
 * allowances, since using one twice would link two requests.
 */
export async function importWallet(
  { wallet }: Context,
  text: string,
  passphrase: string,
): Promise<void> {
  const imported = parseWallet(await decrypt(text, passphrase));
  await wallet.update((data) => {
    adoptSeeds(data, imported);
    data.socks ??= imported.socks;
    for (const subscription of imported.subscriptions.map(withoutSessions)) {
      const known = data.subscriptions.find(
        ({ serviceId }) => serviceId === subscription.serviceId,
      );
      // The clock offsets describe the other device's clock, so they are dropped.
      if (!known) data.subscriptions.push({ ...subscription, clockOffsets: [] });
      else for (const usage of subscription.usage ?? []) addUsage(known, usage);
    }
    for (const [name, spans] of Object.entries(imported.shown)) addSpans(data, name, spans);
  });
}
