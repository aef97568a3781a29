// The directory is the signed list of origins, plans and public keys that a service publishes. It
// is the same for everyone, so that the service can't single a subscriber out with a special key.

import { sha256 } from '@noble/hashes/sha2.js';
import * as v from 'valibot';
import type { KeyTerms, Signatures, Signer } from '../../wasm-core/src/core.ts';
import { AccountPaths } from './account-paths.ts';
import { PublishedAllowances } from './allowances.ts';
import { Branding, Phrases } from './branding.ts';
import { epochsOf } from './epochs.ts';
import { AnonPassError } from './errors.ts';
import { MAX_TOKENS } from './messages.ts';
import {
  base64url,
  between,
  describeIssue,
  distinct,
  fromBase64url,
  id,
  isOnionOrigin,
  origin,
  slug,
  toBase64url,
  wholeNumber,
} from './schemas.ts';

export const MAX_DIRECTORY_BYTES = 512 * 1024;

const displayName = v.pipe(v.string(), v.nonEmpty(), v.maxLength(100));

const Attribute = v.object({
  name: slug,
  values: v.pipe(
    v.array(v.pipe(v.string(), v.nonEmpty(), v.maxBytes(64))),
    v.nonEmpty(),
    v.maxLength(255),
    v.check((values) => distinct(values, String), 'A value is listed twice'),
  ),
});

export const Plan = v.pipe(
  v.object({
    id: slug,
    name: displayName,
    suite: v.picklist(['keyed', 'public']),
    attributes: v.pipe(
      v.array(Attribute),
      v.maxLength(10),
      v.check((all) => distinct(all, ({ name }) => name), 'An attribute is listed twice'),
    ),
    /** How many epochs a gate scan uses up. */
    lockoutEpochs: between(1, MAX_TOKENS),
  }),
  v.check(
    ({ suite, attributes }) => suite === 'keyed' || attributes.length === 0,
    'The public suite has no attributes',
  ),
);
export type Plan = v.InferOutput<typeof Plan>;

const PublishedKey = v.object({ plan: slug, period: wholeNumber, id, publicKey: base64url });
export type PublishedKey = v.InferOutput<typeof PublishedKey>;

// Unknown fields are dropped, so that later releases can add some.
export const Directory = v.object({
  name: displayName,
  origins: v.pipe(v.array(origin), v.nonEmpty(), v.maxLength(16)),
  authUrl: origin,
  accountPaths: v.optional(AccountPaths),
  /** The service offers the in-page client, whose wallet may have an origin of its own. */
  inPage: v.optional(v.object({ origin: v.optional(origin) })),
  /** Members' own pages are on, at the auth URL. */
  memberPages: v.optional(v.boolean()),
  branding: v.optional(Branding),
  /** The publisher's own words for readers, by language and key. */
  phrases: v.optional(Phrases),
  epochSeconds: between(1, 86_400),
  periodEpochs: between(1, 2 ** 32 - 1),
  /** No message may reach further than this many epochs past the current one. */
  maxAhead: between(2, MAX_TOKENS - 1),
  plans: v.pipe(
    v.array(Plan),
    v.nonEmpty(),
    v.maxLength(16),
    v.check((plans) => distinct(plans, (plan) => plan.id), 'A plan is listed twice'),
  ),
  allowances: v.optional(PublishedAllowances),
  issuerKeys: v.pipe(
    v.array(PublishedKey),
    v.maxLength(256),
    v.check(
      (keys) => distinct(keys, ({ plan, period }) => `${plan} ${period}`),
      'Two keys are listed for one plan and period',
    ),
  ),
  /** A period has several while one is being replaced. */
  ticketKeys: v.pipe(v.array(v.object({ period: wholeNumber, publicKey: id })), v.maxLength(64)),
});
export type Directory = v.InferOutput<typeof Directory>;

/**
 * Earlier clients refuse an http onion in `origins`, so beside a public origin it travels in a
 * field that they ignore.
 */
const Document = v.pipe(
  v.object({ ...Directory.entries, onionOrigins: v.optional(v.array(origin), []) }),
  v.transform(
    ({ onionOrigins, ...rest }): Directory => ({
      ...rest,
      origins: [...rest.origins, ...onionOrigins],
    }),
  ),
  v.check(({ origins }) => v.is(Directory.entries.origins, origins), 'Too many origins'),
);

function toDocument(directory: Directory): string {
  const origins = directory.origins.filter((each) => !isOnionOrigin(each));
  const onionOrigins = directory.origins.filter(isOnionOrigin);
  const hasBoth = origins.length > 0 && onionOrigins.length > 0;
  return JSON.stringify(hasBoth ? { ...directory, origins, onionOrigins } : directory);
}

/** The document is signed as a string, so that verifying needs no JSON canonicalization. */
const SignedDirectory = v.object({
  version: v.literal(1),
  rootKey: id,
  signature: base64url,
  document: v.string(),
});

/** A directory whose signature has been checked. */
export interface Service extends Directory {
  /** The SHA-256 of the root key, in base64url. */
  readonly serviceId: string;
}

export function serviceIdOf(rootKey: Uint8Array): string {
  return toBase64url(sha256(rootKey));
}

/** Gives the body of the directory's route. */
export function signDirectory(directory: Directory, root: Signer): string {
  const document = toDocument(directory);
  const signature = toBase64url(root.signDirectory(new TextEncoder().encode(document)));
  return JSON.stringify({ version: 1, rootKey: toBase64url(root.publicKey), signature, document });
}

/**
 * Parses a signed directory and checks its signature. The signing key comes with it, so the caller
 * must still check that `serviceId` is that of the service it expects.
 */
export function openDirectory(body: string, verify: Signatures['verifyDirectory']): Service {
  const signed = parse(SignedDirectory, body);
  const rootKey = fromBase64url(signed.rootKey);
  const document = new TextEncoder().encode(signed.document);
  const signature = fromBase64url(signed.signature);
  if (signature.length !== 64 || !verify(rootKey, document, signature)) {
    throw new AnonPassError('directory_invalid', 'The signature does not verify.');
  }
  return { ...parse(Document, signed.document), serviceId: serviceIdOf(rootKey) };
}

function parse<Schema extends v.GenericSchema>(
  schema: Schema,
  text: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  if (!result.success) throw new AnonPassError('directory_invalid', describeIssue(result.issues));
  return result.output;
}

/**
 * What the issuer key of one plan and period is valid for, in the form that the Rust core takes.
 */
export function keyTerms(
  service: Pick<Service, 'serviceId' | 'epochSeconds' | 'periodEpochs'>,
  plan: Plan,
  period: number,
): KeyTerms {
  return {
    serviceId: fromBase64url(service.serviceId),
    plan: plan.id,
    ...epochsOf(service, period),
    epochSeconds: service.epochSeconds,
    attributes: plan.attributes,
  };
}
