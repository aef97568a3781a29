import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Dispatcher } from 'undici';
import { AnonPassError, parseChallenge } from '../../../agent/src/index.ts';
import { isErrorCode } from '../../../common/src/errors.ts';
import { PROBLEM_TYPE } from '../../../common/src/http.ts';
import { requestAlone, type SiteClient } from './site-client.ts';

const MAX_REDIRECTS = 10;
const MAX_PROBLEM_BYTES = 16_384;
const REDIRECTS = [301, 302, 303, 307, 308];

/** Follows redirects, with the session only while they stay within its origins. */
export async function download(client: SiteClient, start: URL, output: Writable): Promise<void> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response =
      redirects === 0 || client.covers(url) ? await client.request(url) : await requestAlone(url);
    const { location } = response.headers;
    if (response.statusCode >= 400) throw await refusal(response);
    if (parseChallenge(String(response.headers['www-authenticate']))) {
      await response.body.dump();
      throw new AnonPassError('http_error', 'It gave only a teaser.');
    }
    if (!REDIRECTS.includes(response.statusCode) || typeof location !== 'string') {
      return pipeline(response.body, output, { end: false }).catch(
        (cause: NodeJS.ErrnoException) => {
          if (cause.syscall === 'write') throw cause;
          throw client.failure() ?? new AnonPassError('response_cut', undefined, { cause });
        },
      );
    }
    await response.body.dump();
    if (!URL.canParse(location, url.href))
      throw new AnonPassError('http_error', 'It redirects to no valid URL.');
    url = new URL(location, url);
  }
  throw new AnonPassError('http_error', 'It redirects in a circle.');
}

async function refusal({
  statusCode,
  headers,
  body,
}: Dispatcher.ResponseData): Promise<AnonPassError> {
  const isProblem =
    String(headers['content-type']).startsWith(PROBLEM_TYPE) &&
    Number(headers['content-length']) <= MAX_PROBLEM_BYTES;
  const problem = isProblem ? await body.json().catch(() => undefined) : await body.dump();
  const code = (problem as { code?: unknown } | undefined)?.code;
  return new AnonPassError(
    isErrorCode(code) ? code : 'http_error',
    `The answer was HTTP ${statusCode}.`,
  );
}
