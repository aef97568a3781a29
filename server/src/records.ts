// Everything that the auth server learns from a request, as given to the `observe` option. Binary
// values are base64url.

import type { ErrorCode } from '../../common/src/errors.ts';

export interface RegistrationRecord {
  readonly kind: 'registration';
  readonly time: number;
  readonly orderId: string;
  readonly plan: string;
  readonly device: string;
  /** `commitment` is the blinded value that the server signed. */
  readonly passes: readonly { readonly period: number; readonly commitment: string }[];
}

/** Unless `outcome` is `accepted`, the fields are only what the message claimed. */
export interface SessionRecord {
  readonly kind: 'login' | 'reup';
  readonly time: number;
  readonly outcome: 'accepted' | ErrorCode;
  readonly sessionId: string;
  readonly plan: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly firstEpoch: number;
  readonly lastEpoch: number;
  readonly tokens: readonly string[];
  readonly proof: string;
}

/** Unless `outcome` is `accepted`, the fields are only what the message claimed. */
export interface SpendRecord {
  readonly kind: 'spend';
  readonly time: number;
  readonly outcome: 'accepted' | ErrorCode;
  readonly plan: string;
  readonly allowance: string;
  readonly index: number;
  readonly token: string;
}

export type AuthRecord = RegistrationRecord | SessionRecord | SpendRecord;
export type Observer = (record: AuthRecord) => void;
