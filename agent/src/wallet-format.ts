// The stored wallet. Changing a schema here needs a new version and a migration in `parseWallet`.

import * as v from 'valibot';
import { PublishedAllowances } from '../../common/src/allowances.ts';
import { Directory, Plan } from '../../common/src/directory.ts';
import { AnonPassError, type ErrorCode, isErrorCode } from '../../common/src/errors.ts';
import {
  base64url,
  describeIssue,
  id,
  origin,
  slug,
  wholeNumber,
} from '../../common/src/schemas.ts';
import { tokensName } from './seeds.ts';

export const WALLET_FORMAT = 'anonpass-wallet';
export const WALLET_VERSION = 3;
export const EXPORT_FORMAT = 'anonpass-wallet-export';
const EXPORT_VERSION = 1;

const StoredPass = v.object({
  plan: slug,
  period: wholeNumber,
  keyId: id,
  publicKey: base64url,
  response: base64url,
  attributes: v.record(slug, v.string()),
});
export type StoredPass = v.InferOutput<typeof StoredPass>;

/** The plan and the attribute names that a session discloses. */
const Terms = v.object({ plan: slug, disclose: v.array(slug) });
export type Terms = v.InferOutput<typeof Terms>;

/** An epoch whose token may have left the device. With a ticket, the session holds it. */
const EpochClaim = v.object({
  ...Terms.entries,
  epoch: wholeNumber,
  ticket: v.optional(base64url),
});
export type EpochClaim = v.InferOutput<typeof EpochClaim>;

/** `terms` are for the epochs that it has yet to claim. */
const StoredSession = v.object({
  secret: id,
  terms: Terms,
  /** In order of epoch. */
  claims: v.array(EpochClaim),
  /** Another device asked for the pass, so this session claims no more epochs. */
  contested: v.optional(v.literal(true)),
  /** Another process on this wallet wants a new identity, and waits for this one to end. */
  awaited: v.optional(v.literal(true)),
});
export type StoredSession = v.InferOutput<typeof StoredSession>;

const Departure = v.object({
  /** By the device's clock. */
  lastContact: wholeNumber,
  delay: wholeNumber,
  /** The identity was ended for good, so coming back soon means waiting. */
  ended: v.boolean(),
});
export type Departure = v.InferOutput<typeof Departure>;

const offset = v.pipe(v.number(), v.safeInteger());

/** What one visit has compared with the wallet already, and so will not compare again. */
const Visit = v.object({
  /** By the device's clock. */
  startedAt: wholeNumber,
  origins: Directory.entries.origins,
  /** The service's first reported time minus the device's, and its latest reported time. */
  time: v.optional(v.object({ offset, latest: wholeNumber })),
  keyIds: v.array(id),
  /** The host has said that the site was left. */
  left: v.optional(v.literal(true)),
});
export type Visit = v.InferOutput<typeof Visit>;

const StoredStop = v.object({
  code: v.custom<ErrorCode>(isErrorCode),
  params: v.optional(v.record(v.string(), v.union([v.string(), v.number()]))),
  origins: v.optional(Directory.entries.origins),
});

/** The fields that sessions write. They are learned anonymously, so no top-up may depend on them. */
const SessionRecords = v.object({
  /** The service's time when a token last left the device. */
  latestTime: wholeNumber,
  /**
   * The service's time minus the device's, for each of the last three sessions, oldest first. A
   * redemption or top-up may store a first value of 0.
   */
  clockOffsets: v.pipe(v.array(offset), v.maxLength(3)),
  departure: v.optional(Departure),
  session: v.optional(StoredSession),
  visit: v.optional(Visit),
  stop: v.optional(StoredStop),
});
export type SessionRecords = v.InferOutput<typeof SessionRecords>;

/** What one pass has spent of one allowance. `count` is the directory's at the first spend. */
const Usage = v.pipe(
  v.object({
    keyId: id,
    period: wholeNumber,
    name: slug,
    count: wholeNumber,
    used: v.pipe(v.string(), v.regex(/^[\w-]+$/, 'Expected base64url')),
  }),
  v.check(
    ({ count, used }) => used.length === Math.ceil((Math.ceil(count / 8) * 4) / 3),
    'Expected a bit for each index',
  ),
);
export type Usage = v.InferOutput<typeof Usage>;

/** How a service says that a seat gets no more passes. */
export const TOP_UP_REFUSALS = [
  'voucher_expired',
  'voucher_cancelled',
  'voucher_unknown',
  'no_seats_left',
] as const;

// docs/developers/agent.md says of each field why it cannot tag a subscriber. A new one needs that
// answer too.
const StoredSubscription = v.object({
  // Learned while identified
  serviceId: id,
  site: origin,
  ...v.pick(Directory, ['name', 'origins', 'authUrl', 'epochSeconds', 'periodEpochs']).entries,
  /** The preferred one first. */
  plans: v.array(v.object({ plan: Plan, endsAt: wholeNumber })),
  offers: v.array(v.object({ id: slug, name: Plan.entries.name, endsAt: wholeNumber })),
  /** In order of period. */
  passes: v.array(StoredPass),
  /** By the device's clock. */
  nextTopUpAt: wholeNumber,
  /** For display only. A spend uses the counts in the directory that it fetches itself. */
  allowances: v.optional(PublishedAllowances),
  topUpRefusal: v.optional(v.picklist(TOP_UP_REFUSALS)),

  // Chosen by the person
  consent: v.array(slug),
  mirror: v.optional(v.pipe(v.string(), v.url())),

  ...SessionRecords.entries,
  usage: v.optional(v.array(Usage)),
  scan: v.optional(v.object({ epoch: wholeNumber, message: base64url })),
});
export type StoredSubscription = v.InferOutput<typeof StoredSubscription>;

/** From the start of one epoch to the end of another, in Unix milliseconds. */
const Span = v.tuple([wholeNumber, wholeNumber]);
export type Span = v.InferOutput<typeof Span>;

const WalletData = v.object({
  format: v.literal(WALLET_FORMAT),
  version: v.literal(WALLET_VERSION),
  seed: id,
  salts: v.record(v.pipe(base64url, v.length(6)), v.pipe(base64url, v.length(22))),
  subscriptions: v.array(StoredSubscription),
  /**
   * By `tokensName`: the epochs whose tokens may have left the device, in order. They outlive their
   * subscription, because its recovery code brings back the same tokens.
   */
  shown: v.record(id, v.array(Span)),
  /** The SOCKS proxy that the Node client was last given, as `HOST:PORT`. */
  socks: v.optional(v.string()),
});
export type WalletData = v.InferOutput<typeof WalletData>;

const WalletVersion1 = v.pipe(
  v.object({
    seed: id,
    subscriptions: v.array(
      v.object({
        ...v.omit(StoredSubscription, ['offers', 'clockOffsets']).entries,
        clockOffset: offset,
      }),
    ),
    format: v.literal(WALLET_FORMAT),
    shownUntil: v.record(id, wholeNumber),
  }),
  v.transform(({ format, seed, subscriptions, shownUntil }): WalletData => {
    const seeds = { seed, salts: {} };
    const shown = Object.entries(shownUntil).map(([serviceId, until]) => [
      tokensName(seeds, serviceId),
      [[0, until]],
    ]);
    return {
      format,
      version: WALLET_VERSION,
      ...seeds,
      subscriptions: subscriptions.map(({ clockOffset, ...rest }) => ({
        ...rest,
        offers: [],
        clockOffsets: [clockOffset],
      })),
      shown: Object.fromEntries(shown),
    };
  }),
);

/** Version 3 added only optional fields. An older agent would drop a stop, so it must refuse it. */
const WalletVersion2 = v.pipe(
  v.object({ ...WalletData.entries, version: v.literal(2) }),
  v.transform((wallet): WalletData => ({ ...wallet, version: WALLET_VERSION })),
);

const Header = v.looseObject({ format: v.string(), version: wholeNumber });

/** Parses a wallet or an export, but checks only its `format` and `version` fields. */
export function parseHeader(text: string): v.InferOutput<typeof Header> {
  // `trim` also drops the byte-order mark that some editors add.
  const header = v.safeParse(v.pipe(v.string(), v.trim(), v.parseJson(), Header), text);
  if (!header.success) {
    throw new AnonPassError(
      'wallet_damaged',
      'It is empty, cut short, or not a wallet in UTF-8 JSON.',
    );
  }
  const newest = header.output.format === EXPORT_FORMAT ? EXPORT_VERSION : WALLET_VERSION;
  if (header.output.version > newest) throw new AnonPassError('wallet_too_new');
  return header.output;
}

export function parseWallet(text: string): WalletData {
  const header = parseHeader(text);
  if (header.format === EXPORT_FORMAT) throw new AnonPassError('wallet_locked');
  const wallet = v.safeParse(
    { 1: WalletVersion1, 2: WalletVersion2 }[header.version] ?? WalletData,
    header,
  );
  if (!wallet.success) throw new AnonPassError('wallet_damaged', describeIssue(wallet.issues));
  return wallet.output;
}

export function serializeWallet(wallet: WalletData): string {
  // Checked on the way out too: what cannot be read back must never replace what can.
  return `${JSON.stringify(v.parse(WalletData, wallet), null, 2)}\n`;
}
