// Sends requests as a new visitor would: over a new connection, with only the caller's cookie.

import { Agent as ConnectionPool, fetch, type Headers } from 'undici';
import { type Challenge, parseChallenge } from '../../../common/src/http.ts';
import { type Finding, fault, skip } from './finding.ts';

export const TIMEOUT_MS = 10_000;

export interface Reply {
  readonly url: URL;
  readonly status: number;
  readonly headers: Headers;
  /** Cut short once it is past `maxBytes`. */
  readonly body: Buffer;
  /** When the request was sent and the reply's headers arrived, by this computer's clock. */
  readonly sentAt: number;
  readonly receivedAt: number;
}

export const loginChallengeOf = ({ headers }: Pick<Reply, 'headers'>): Challenge | undefined =>
  parseChallenge(headers.get('www-authenticate'));

export const isOnion = ({ hostname }: URL): boolean => /\.onion\.?$/.test(hostname);

export const isSuccess = ({ status }: Reply): boolean => status >= 200 && status < 300;

/** A reply with no content type counts as text. An event stream does not, as it never ends. */
export function isText({ headers }: Pick<Reply, 'headers'>): boolean {
  return /^text\/(?!event-stream)|json|xml|javascript/i.test(
    headers.get('content-type') ?? 'text/',
  );
}

interface RequestOptions {
  readonly method?: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  /** Without it, the body is not read. */
  readonly maxBytes?: number;
  /** Leaves a recording, a stream or the like unread. */
  readonly onlyText?: boolean;
  readonly timeoutMs?: number;
}

/** Ends a check with a finding. */
export class CheckAborted extends Error {
  constructor(readonly finding: Finding) {
    super(finding.says);
  }
}

export class Probe {
  /** Every reply so far. */
  readonly replies: Reply[] = [];

  async request(url: URL, options: RequestOptions = {}): Promise<Reply> {
    // An onion address needs Tor, and looking it up would reveal the name to a public resolver.
    if (isOnion(url)) {
      const next = `Check it through Tor, with: anonpass subscribe ${url.origin} CODE --wallet FILE --socks 127.0.0.1:9050`;
      throw new CheckAborted(
        skip(`${url.origin} is an onion address, so it was not checked.`, next),
      );
    }
    const { maxBytes = 0, onlyText, timeoutMs = TIMEOUT_MS, ...init } = options;
    const dispatcher = new ConnectionPool();
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const sentAt = Date.now();
      const answer = await fetch(url, { ...init, dispatcher, signal, redirect: 'manual' });
      const receivedAt = Date.now();
      const chunks: Uint8Array[] = [];
      let size = 0;
      const isWanted = maxBytes > 0 && (!onlyText || isText(answer));
      for await (const chunk of (isWanted && answer.body) || []) {
        chunks.push(chunk);
        size += chunk.length;
        if (size > maxBytes) break;
      }
      const { status } = answer;
      const body = Buffer.concat(chunks);
      const reply = { url, status, headers: answer.headers, body, sentAt, receivedAt };
      this.replies.push(reply);
      return reply;
    } catch (error) {
      throw unreachable(url, error);
    } finally {
      await dispatcher.destroy();
    }
  }
}

export function unreachable({ origin }: URL, error: unknown): CheckAborted {
  const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  const cause = typeof code === 'string' ? code : message;
  const next = /CERT|SIGNATURE/.test(cause)
    ? 'Serve a current certificate for this name, with its chain. For an authority of your own, set NODE_EXTRA_CA_CERTS.'
    : 'Check its DNS name, scheme and port, and that the server is running.';
  return new CheckAborted(fault(`${origin} cannot be reached: ${cause}.`, next));
}

/**
 * Turns a `CheckAborted` into its finding, so that other checks still run. Other errors pass on.
 */
export async function findingsOf(check: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    if (error instanceof CheckAborted) return [error.finding];
    throw error;
  }
}

export async function checkEach<Item>(
  items: Iterable<Item>,
  check: (item: Item) => Promise<Finding[]>,
): Promise<Finding[]> {
  return (await Promise.all([...items].map((item) => findingsOf(() => check(item))))).flat();
}
