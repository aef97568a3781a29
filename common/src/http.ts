// Routes, headers and bodies that agents and servers exchange.

import * as v from 'valibot';
import { base64url, wholeNumber } from './schemas.ts';

const BASE = '/.well-known/anonpass';

export const ROUTES = {
  // On every origin of the service
  directory: BASE,
  subscribe: `${BASE}/subscribe`,
  ticket: `${BASE}/ticket`,
  // On the auth URL
  time: `${BASE}/time`,
  entitlements: `${BASE}/entitlements`,
  register: `${BASE}/register`,
  login: `${BASE}/login`,
  reup: `${BASE}/reup`,
  spend: `${BASE}/spend`,
} as const;

// A host app's body parsers leave these types alone, and no page can post them across origins.
export const BINARY_TYPE = 'application/anonpass';
export const JSON_TYPE = 'application/anonpass+json';
export const PROBLEM_TYPE = 'application/problem+json';

/** On the auth server's replies: its time, in Unix milliseconds. */
export const TIME_HEADER = 'anonpass-time';

/** Holds the 32-byte session secret in base64url. The session id is the SHA-256 of those bytes. */
export const COOKIE_NAME = '__Host-anonpass';

export const MAX_PASS_REQUESTS = 80;

/** With a code this asks about that voucher; without, about every voucher that the seat is on. */
export interface EntitlementsRequest {
  readonly version: 1;
  readonly seat: string;
  readonly code?: string;
}

export const EntitlementsReply = v.object({
  entitlements: v.pipe(
    v.array(
      v.object({
        plan: v.string(),
        endsAt: wholeNumber,
        /** The periods for which this seat can have a pass now. */
        periods: v.pipe(v.array(wholeNumber), v.maxLength(16)),
      }),
    ),
    v.maxLength(64),
  ),
});
export type EntitlementsReply = v.InferOutput<typeof EntitlementsReply>;

/** With a code this takes a seat, even when there is no pass to ask for yet. */
export interface RegisterRequest extends EntitlementsRequest {
  readonly requests: readonly string[];
}

/** One pass for each request, in order. */
export const RegisterReply = v.object({ passes: v.array(base64url) });
export type RegisterReply = v.InferOutput<typeof RegisterReply>;

export const GrantReply = v.object({
  ticket: base64url,
  /** The gateway at the auth URL has this ticket already. */
  delivered: v.boolean(),
});
export type GrantReply = v.InferOutput<typeof GrantReply>;

/** What a gateway's 401 or 403 asks for. */
export interface Challenge {
  readonly serviceId: string;
  /** Any one of these will do; none means any plan. */
  readonly plans: readonly string[];
  readonly attributes: readonly string[];
}

/** Builds a `WWW-Authenticate` value, such as `AnonPass service="…", plans="basic gold"`. */
export function formatChallenge({ serviceId, plans, attributes }: Challenge): string {
  const parameters = {
    service: serviceId,
    plans: plans.join(' '),
    attributes: attributes.join(' '),
  };
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `AnonPass ${given.map(([name, value]) => `${name}="${value}"`).join(', ')}`;
}

/** Reads a `WWW-Authenticate` value, which may hold other schemes too. */
export function parseChallenge(header: string | null | undefined): Challenge | undefined {
  const parameters = /(?:^|,)\s*AnonPass ((?:\s*\w+="[^"]*"\s*,?)+)/i.exec(header ?? '')?.[1] ?? '';
  const words = (name: string): string[] =>
    new RegExp(`\\b${name}="([^"]+)"`).exec(parameters)?.[1]?.split(' ') ?? [];
  const [serviceId] = words('service');
  // The id must be 32 bytes in base64url. The schema for that would add valibot to the script that
  // every visitor loads, so this is a regex.
  if (!serviceId || !/^[\w-]{42}[AEIMQUYcgkosw048]$/.test(serviceId)) return undefined;
  return { serviceId, plans: words('plans'), attributes: words('attributes') };
}
