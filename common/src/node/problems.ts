// Turns whatever was thrown into an RFC 9457 reply.

import type { ServerResponse } from 'node:http';
import { AnonPassError, type ErrorCode, toProblem } from '../errors.ts';
import { PROBLEM_TYPE } from '../http.ts';
import type { Logger } from './logger.ts';

export interface ProblemReply {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

const FRAMEWORK_ERRORS: Record<number, ErrorCode> = {
  404: 'not_found',
  413: 'message_too_large',
  415: 'unsupported_media_type',
};

/**
 * An `AnonPassError` passes unchanged. A framework's 4xx loses its message, which may quote the
 * request. Anything else is logged, and becomes `internal_error`.
 */
export function asAnonPassError(error: unknown, logger?: Logger): AnonPassError {
  if (error instanceof AnonPassError) return error;
  const { statusCode = 500, stack } = error as Error & { statusCode?: number };
  if (statusCode >= 400 && statusCode < 500) {
    return new AnonPassError(FRAMEWORK_ERRORS[statusCode] ?? 'malformed_message');
  }
  logger?.error(stack ?? String(error));
  return new AnonPassError('internal_error');
}

export function problemReply(error: AnonPassError): ProblemReply {
  // An error of the subscriber's device has no status; if a server meets one, the input was bad.
  const status = error.status || 400;
  const headers: Record<string, string> = {
    'content-type': PROBLEM_TYPE,
    'cache-control': 'no-store',
  };
  if (status === 429 || status === 503) {
    headers['retry-after'] = error.code === 'too_many_attempts' ? '60' : '1';
  }
  return { status, headers, body: JSON.stringify({ ...toProblem(error), status }) };
}

export function sendProblem(
  response: ServerResponse,
  error: AnonPassError,
  extraHeaders?: Record<string, string>,
): void {
  const { status, headers, body } = problemReply(error);
  const length = { 'content-length': Buffer.byteLength(body) };
  response.writeHead(status, { ...headers, ...length, ...extraHeaders }).end(body);
}
