// The request body and the output of `anonpass fetch`.

import { openAsBlob } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { AnonPassError, parseChallenge } from '../../../agent/src/index.ts';
import { type ErrorCode, isErrorCode } from '../../../common/src/errors.ts';
import { PROBLEM_TYPE } from '../../../common/src/http.ts';
import { printable } from '../printable.ts';

const MAX_PROBLEM_BYTES = 16_384;

/** Reads `--data` as curl does: text, @FILE, or @- for stdin. */
export async function bodyFrom(data: string | undefined): Promise<RequestInit['body']> {
  if (!data?.startsWith('@')) return data;
  if (data === '@-') return Readable.toWeb(process.stdin) as ReadableStream;
  const path = data.slice(1);
  if (!(await stat(path)).isFile()) throw new Error(`${path} is not a file. For a pipe, use @-.`);
  return openAsBlob(path);
}

/**
 * Prints the body, then throws unless the response was a full success. A site's own error page is
 * printed, as it may be an API's answer. A paywall or a teaser (the shortened page for
 * non-subscribers) is not.
 */
export async function printResponse(response: Response, output: Writable): Promise<void> {
  const { status, headers } = response;
  const isPaywall = parseChallenge(headers.get('www-authenticate')) !== undefined;
  const code = status >= 400 ? await problemCode(response) : undefined;
  if (!isPaywall) await pipeline(response.body ?? [], output, { end: false });
  // The client follows redirects, unless each request is paid for from an allowance.
  const location = status >= 300 && status < 400 && headers.get('location');
  if (location) throw httpError(`It redirects to ${location}, which would cost another request.`);
  if (status < 400 && !isPaywall) return;
  if (status < 400) throw new AnonPassError('http_error', 'It gave only a teaser.');

  const retryAfter = headers.get('retry-after');
  const detail = printable([
    `The answer was HTTP ${status}${retryAfter ? `, with Retry-After: ${retryAfter}` : ''}.`,
  ]);
  if (code || status === 404) throw new AnonPassError(code ?? 'http_error', detail);
  throw httpError(detail);
}

/** An `http_error` without that code's usual advice to check the address, which may be right. */
function httpError(message: string): Error {
  return Object.assign(new Error(printable([message])), { code: 'http_error' });
}

/** The Anon-Pass error code in a problem+json body. The body stays readable, to be printed. */
async function problemCode(response: Response): Promise<ErrorCode | undefined> {
  const { headers } = response;
  const isSmallProblem =
    headers.get('content-type')?.startsWith(PROBLEM_TYPE) &&
    !headers.has('content-encoding') &&
    Number(headers.get('content-length') ?? Infinity) <= MAX_PROBLEM_BYTES;
  if (!isSmallProblem) return undefined;
  const copy = response.clone();
  const problem = await copy.json().catch(() => undefined);
  return isErrorCode(problem?.code) ? problem.code : undefined;
}
