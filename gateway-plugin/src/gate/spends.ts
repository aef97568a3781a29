// An allowance is a quota of single, unlinkable requests, and a spend is the proof that pays for
// one of them. The gate checks that a spend was made for this request and rule. It then claims the
// spend at the auth server, which checks the proof and uses up its one-time token.

import { randomBytes } from 'node:crypto';
import * as v from 'valibot';
import {
  NONCE_BYTES,
  parseSpend,
  ReceiptReply,
  requestHash,
} from '../../../common/src/allowances.ts';
import type { Service } from '../../../common/src/directory.ts';
import { AnonPassError, type ErrorCode } from '../../../common/src/errors.ts';
import { BINARY_TYPE, ROUTES } from '../../../common/src/http.ts';
import { MAX_MESSAGE_BYTES, readSpend } from '../../../common/src/messages.ts';
import { fromBase64url, toBase64url } from '../../../common/src/schemas.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import type { Visitor } from '../options.ts';
import { type GateRequest, isHostOf } from './request.ts';
import type { Rule } from './rules.ts';
import { standardError } from './verdict.ts';

const TIMEOUT_MS = 5000;
/** The auth server's errors that are passed on to the client. Any other becomes a 503. */
const REFUSALS: readonly ErrorCode[] = [
  'allowance_unknown',
  'epoch_out_of_range',
  'key_unknown',
  'malformed_message',
  'overloaded',
  'proof_invalid',
  'store_unavailable',
  'token_spent',
  'too_many_attempts',
];

/**
 * A spend with its request as it arrived, before the gate removed the `Authorization` header and
 * any tracking parameters. The spend was made for that original target.
 */
export interface OfferedSpend {
  readonly authorization: string;
  readonly request: GateRequest;
  /** Set once the token is claimed, so that a later guard does not claim it again. */
  visitor?: Visitor;
}

export interface SpendChecker {
  readonly service: Service;
  /** Fetches a newer directory, which may list a key that `service` lacks. */
  readonly refresh: (() => Promise<Service>) | undefined;
  claim(message: Uint8Array, period: number, service: Service): Promise<void>;
}

/** Throws unless the spend meets the rule. Nothing is used up by a spend that doesn't. */
export async function admitSpend(
  offered: OfferedSpend | undefined,
  rule: Rule,
  checker: SpendChecker,
): Promise<Visitor> {
  if (!offered) throw standardError('spend_required');
  if (offered.visitor) return checkRule(rule, offered.visitor);
  const message = parseSpend(offered.authorization);
  if (!message || message.length > MAX_MESSAGE_BYTES) throw standardError('malformed_message');
  const { keyId, request, allowance } = readSpend(message);
  let { service } = checker;
  if (!isMadeFor(offered.request, request, service)) {
    throw new AnonPassError('proof_invalid', 'It was made for another method, origin or path.');
  }
  const id = toBase64url(keyId);
  const findKey = () => service.issuerKeys.find((each) => each.id === id);
  if (!findKey() && checker.refresh) service = await checker.refresh();
  const key = findKey();
  if (!key) throw standardError('key_unknown');
  const visitor = checkRule(
    rule,
    Object.freeze({ plan: key.plan, attributes: {}, allowance }) as Visitor,
  );
  await checker.claim(message, key.period, service);
  offered.visitor = visitor;
  return visitor;
}

function checkRule({ allowance, plans }: Rule, visitor: Visitor): Visitor {
  if (visitor.allowance !== allowance) {
    throw new AnonPassError(
      'allowance_unknown',
      `This address takes the allowance "${allowance}".`,
    );
  }
  if (plans && !plans.includes(visitor.plan)) throw standardError('plan_required');
  return visitor;
}

/**
 * Whether `hash`, from the spend, is that of this request's method, origin and target. Behind a
 * proxy a second header may name a target too, and then the two must agree.
 */
function isMadeFor(request: GateRequest, hash: Uint8Array, service: Service): boolean {
  const { method = '', target, otherTarget = target, headers } = request;
  const { origins: all } = service;
  const matching = all.filter((origin) => isHostOf(origin, headers));
  // A proxy may hide the Host header, and then any of the service's origins will do.
  const origins = matching.length > 0 ? matching : all;
  const hashMatches = (origin: string) =>
    Buffer.compare(requestHash(method, origin, target), hash) === 0;
  return otherTarget === target && origins.some(hashMatches);
}

/**
 * Claims a spend at a remote auth server. Its signature over a fresh nonce proves that this claim
 * succeeded, and is not a replay of an earlier answer.
 */
export async function claimOverHttp(
  authUrl: string,
  spend: Uint8Array,
  period: number,
  { service, refresh }: Omit<SpendChecker, 'claim'>,
): Promise<void> {
  const nonce = randomBytes(NONCE_BYTES);
  const reply: unknown = await fetch(new URL(ROUTES.spend, authUrl), {
    method: 'POST',
    headers: { 'content-type': BINARY_TYPE },
    body: Buffer.concat([nonce, spend]),
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
    .then((response) => response.json())
    .catch(() => undefined);
  if (v.is(v.object({ code: v.picklist(REFUSALS) }), reply)) throw standardError(reply.code);
  if (!v.is(ReceiptReply, reply)) {
    throw new AnonPassError('store_unavailable', 'The auth server did not answer.');
  }
  const listsSigningKey = ({ ticketKeys }: Service) =>
    ticketKeys.some((each) => each.period === period && each.publicKey === reply.key);
  const receipt = { serviceId: fromBase64url(service.serviceId), nonce, spend };
  const signature = fromBase64url(reply.signature);
  const isSigned =
    signature.length === 64 &&
    (await loadCore()).verifyReceipt(fromBase64url(reply.key), receipt, signature);
  if (isSigned && (listsSigningKey(service) || (refresh && listsSigningKey(await refresh()))))
    return;
  throw new AnonPassError('store_unavailable', "The auth server's receipt does not verify.");
}
