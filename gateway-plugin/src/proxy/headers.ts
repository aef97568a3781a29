// Which headers cross the reverse proxy. Lists are flat, as in Node's `rawHeaders`, so that names
// keep their case and repeated ones their order.

import { withoutSessionCookie } from '../gate/cookie.ts';
import { isReserved } from '../gate/visitor-headers.ts';

const HOP_BY_HOP = new Set([
  'connection',
  'expect',
  'http2-settings',
  'keep-alive',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);
const FORWARDING = /^(?:forwarded|x[^a-z\d](?:forwarded[^a-z\d].*|real[^a-z\d]ip))$/;

/** Calls `visit` with each header that is not meant for this connection alone. */
function eachEndToEnd(
  raw: readonly string[],
  visit: (lowerName: string, name: string, value: string) => void,
): void {
  const names: string[] = [];
  let listed: string[] = [];
  for (let i = 0; i < raw.length; i += 2) {
    const name = (raw[i] as string).toLowerCase();
    names.push(name);
    if (name !== 'connection' || raw[i + 1] === 'keep-alive') continue;
    listed = listed.concat((raw[i + 1] as string).toLowerCase().split(/[\s,]/));
  }
  const alsoHopByHop = listed.length > 0 ? new Set(listed) : undefined;
  names.forEach((name, i) => {
    if (HOP_BY_HOP.has(name) || alsoHopByHop?.has(name)) return;
    visit(name, raw[2 * i] as string, raw[2 * i + 1] as string);
  });
}

/** `forwarding` is what the gateway says of the client, unless a proxy that it trusts has said it. */
export function forSite(
  raw: readonly string[],
  trustProxy: boolean,
  forwarding: Record<string, string | undefined>,
): string[] {
  const list: string[] = [];
  eachEndToEnd(raw, (lowerName, name, value) => {
    // CGI would read `Proxy` as the setting HTTP_PROXY.
    if (lowerName === 'host' || lowerName === 'proxy' || isReserved(lowerName)) return;
    if (FORWARDING.test(lowerName)) {
      if (!trustProxy || /[^a-z\d-]/.test(lowerName)) return;
      forwarding[lowerName] = undefined;
    }
    const kept = lowerName === 'cookie' ? withoutSessionCookie(value) : value;
    if (kept || lowerName !== 'cookie') list.push(name, kept);
  });
  for (const name in forwarding) {
    const value = forwarding[name];
    if (value !== undefined) list.push(name, value);
  }
  return list;
}

/** The head of a reply, on its way to the client. */
export class ReplyHead {
  readonly #names: string[] = [];
  readonly #list: string[] = [];

  constructor(raw: readonly string[]) {
    eachEndToEnd(raw, (lowerName, name, value) => {
      this.#names.push(lowerName);
      this.#list.push(name, value);
    });
  }

  keys(): string[] {
    return this.#names;
  }

  get(name: string): string | undefined {
    let joined: string | undefined;
    for (let i = this.#names.indexOf(name); i >= 0; i = this.#names.indexOf(name, i + 1)) {
      const value = this.#list[2 * i + 1];
      joined = joined === undefined ? value : `${joined}, ${value}`;
    }
    return joined;
  }

  set(name: string, value: string): void {
    this.delete(name);
    this.#names.push(name);
    this.#list.push(name, value);
  }

  delete(name: string): void {
    for (let i = this.#names.indexOf(name); i >= 0; i = this.#names.indexOf(name, i)) {
      this.#names.splice(i, 1);
      this.#list.splice(2 * i, 2);
    }
  }

  /** For `writeHead`, which spoils the bytes of a Content-Disposition that follows a length. */
  toList(): string[] {
    const length = this.#names.includes('content-disposition') && this.get('content-length');
    if (length) this.set('content-length', length);
    return this.#list;
  }
}
