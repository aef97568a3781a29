// Sends the agent's requests and parses the replies. A service's own error text is never shown to
// the person. A directory is a service's signed list of origins, plans and public keys.

import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import * as v from 'valibot';
import { MAX_DIRECTORY_BYTES, openDirectory, type Service } from '../../common/src/directory.ts';
import { AnonPassError, isErrorCode } from '../../common/src/errors.ts';
import { ROUTES } from '../../common/src/http.ts';
import { isOnionOrigin, isSecureOrigin } from '../../common/src/schemas.ts';
import type { Platform } from './context.ts';
import { hasCode } from './retry.ts';
import type { Channel, ChannelPurpose, ChannelReply, ChannelRequest } from './types.ts';

const DEFAULT_LIMITS = { timeoutMs: 10_000, maxReplyBytes: 128 * 1024 };
const DIRECTORY_LABEL = utf8ToBytes('anonpass/1/directory');

type Request = Pick<ChannelRequest, 'url'> & Partial<ChannelRequest>;

/** Throws unless the address is https, localhost, or an onion that this platform can reach. */
export function originOf({ handlesOnions }: Platform, url: string): string {
  const isUsable = (parsed: URL): boolean =>
    isSecureOrigin(parsed) || (handlesOnions === true && isOnionOrigin(parsed.origin));
  if (!URL.canParse(url) || !isUsable(new URL(url))) {
    throw new AnonPassError('not_a_service', 'Anon-Pass needs https, or http on localhost.', {
      params: { reason: 'insecure' },
    });
  }
  return new URL(url).origin;
}

export async function withChannel<Result>(
  context: Platform,
  purpose: ChannelPurpose,
  use: (channel: Channel) => Promise<Result>,
): Promise<Result> {
  const channel = await context.openChannel(purpose);
  try {
    return await use(channel);
  } finally {
    channel.close();
  }
}

export async function send(channel: Channel, request: Request): Promise<ChannelReply> {
  try {
    return await channel.send({ ...DEFAULT_LIMITS, ...request });
  } catch (cause) {
    if (cause instanceof AnonPassError) throw cause;
    const { host } = new URL(request.url);
    throw new AnonPassError('network_error', `No answer from ${host}.`, {
      cause,
      params: { reason: 'no_answer', host },
    });
  }
}

/** Throws for any status but 2xx, with the service's error code if that is acceptable. */
export function expectSuccess({ status, text }: ChannelReply): void {
  if (status >= 200 && status < 300) return;
  const problem = v.safeParse(
    json(v.object({ code: v.string(), reason: v.optional(v.unknown()) })),
    text,
  );
  if (problem.success && isErrorCode(problem.output.code)) {
    const { code, reason } = problem.output;
    const params = reason === 'replaced' ? { reason } : undefined;
    const error = new AnonPassError(code, undefined, { params });
    // Status 0 marks the device's own errors, such as a damaged wallet, which no service may raise.
    if (error.status !== 0) throw error;
  }
  const code = status >= 500 ? 'network_error' : 'unexpected_reply';
  throw new AnonPassError(code, `The answer was HTTP ${status}.`, {
    params: { reason: 'status', status },
  });
}

export function readReply<Schema extends v.GenericSchema>(
  schema: Schema,
  reply: ChannelReply,
): v.InferOutput<Schema> {
  expectSuccess(reply);
  const body = v.safeParse(json(schema), reply.text);
  if (!body.success) throw new AnonPassError('unexpected_reply');
  return body.output;
}

/** The service's time in Unix milliseconds, if the reply has a valid time header. */
export function timeOf({ time }: ChannelReply): number | undefined {
  return time !== null && /^\d{1,15}$/.test(time) ? Number(time) : undefined;
}

const json = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.pipe(v.string(), v.parseJson(), schema);

export function requestDirectory(
  channel: Channel,
  url: string,
  options?: Pick<ChannelRequest, 'followRedirects'>,
): Promise<ChannelReply> {
  return send(channel, { url, maxReplyBytes: MAX_DIRECTORY_BYTES, ...options });
}

/**
 * Parses a directory and checks its signature. Drops onion origins that can't be reached, unless
 * the service has no other.
 */
export async function readDirectory(
  { verifySignature, handlesOnions }: Platform,
  reply: ChannelReply,
): Promise<Service> {
  const missing = reply.status < 500 && !reply.text.includes('"rootKey"');
  if (missing) throw new AnonPassError('not_a_service');
  expectSuccess(reply);
  // A browser's check is asynchronous, so its answer is awaited after the directory is parsed.
  let isValid: boolean | Promise<boolean> = false;
  const service = openDirectory(reply.text, (rootKey, document, signature) => {
    isValid = verifySignature(rootKey, concatBytes(DIRECTORY_LABEL, document), signature);
    return isValid !== false;
  });
  if (!(await isValid))
    throw new AnonPassError('directory_invalid', 'The signature does not verify.');
  if (handlesOnions) return service;
  const origins = service.origins.filter((origin) => !isOnionOrigin(origin));
  return origins.length > 0 ? { ...service, origins } : service;
}

export async function fetchDirectory(
  context: Platform,
  channel: Channel,
  origin: string,
  pinnedId: string | undefined,
): Promise<Service> {
  const reply = await requestDirectory(channel, origin + ROUTES.directory);
  return checkDirectory(await readDirectory(context, reply), origin, pinnedId);
}

/** Anyone can serve a copy of a directory, so it counts only at an origin that it lists. */
export function checkDirectory(service: Service, origin: string, pinnedId?: string): Service {
  if (pinnedId && service.serviceId !== pinnedId) throw new AnonPassError('service_changed');
  const { origins } = service;
  if (!origins.includes(origin)) {
    const params = { reason: 'elsewhere', origin: origins[0] ?? '' };
    throw new AnonPassError('origin_not_listed', `Its address is ${params.origin}.`, {
      origins,
      params,
    });
  }
  return service;
}

/** Fetches a copy of the directory from an independent host, to compare with the service's own. */
export function fetchMirror(context: Platform, url: string): Promise<Service> {
  return withChannel(context, { kind: 'lookup', origin: new URL(url).origin }, (channel) =>
    requestDirectory(channel, url).then((reply) => readDirectory(context, reply)),
  ).catch((cause: unknown) => {
    const detail = hasCode(cause, 'directory_invalid') ? 'Its copy is wrongly signed.' : undefined;
    throw new AnonPassError('mirror_unavailable', detail, { cause });
  });
}
