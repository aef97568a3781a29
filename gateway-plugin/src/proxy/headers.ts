// Which headers cross the reverse proxy. Lists are flat, as in Node's `rawHeaders`, so that names
// keep their case and repeated ones their order.

import { HeaderList } from '../adapters/node/header-list.ts';
import { withoutSessionCookie } from '../gate/cookies.ts';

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

/** Returns the names of the headers that are meant for one connection alone, in lower case. */
function hopByHopNames(raw: readonly string[]): ReadonlySet<string> {
  let names: Set<string> | undefined;
  for (let i = 0; i < raw.length; i += 2) {
    const [name, value] = [raw[i] as string, raw[i + 1] as string];
    if (name.length !== 'connection'.length || value === 'keep-alive') continue;
    if (name.toLowerCase() !== 'connection') continue;
    names ??= new Set(HOP_BY_HOP);
    for (const listed of value.toLowerCase().split(/[\s,]/)) names.add(listed);
  }
  // With `Connection: cookie`, a client could otherwise strip the marker from its session's
  // request, and a page cache would store the paid reply.
  names?.delete('cookie');
  return names ?? HOP_BY_HOP;
}

/**
 * `forwarding` holds the gateway's own `X-Forwarded-*` values. A trusted proxy's values replace
 * them, and are blanked in that object.
 */
export function forSite(
  raw: readonly string[],
  trustProxy: boolean,
  forwarding: Record<string, string | undefined>,
): string[] {
  const list: string[] = [];
  const hopByHop = hopByHopNames(raw);
  for (let i = 0; i < raw.length; i += 2) {
    const [name, value] = [raw[i] as string, raw[i + 1] as string];
    const lowerName = name.toLowerCase();
    // CGI would read `Proxy` as the setting HTTP_PROXY.
    if (hopByHop.has(lowerName) || lowerName === 'host' || lowerName === 'proxy') continue;
    if (FORWARDING.test(lowerName)) {
      if (!trustProxy || /[^a-z\d-]/.test(lowerName)) continue;
      forwarding[lowerName] = undefined;
    }
    const kept = lowerName === 'cookie' ? withoutSessionCookie(value) : value;
    if (kept || lowerName !== 'cookie') list.push(name, kept);
  }
  for (const name in forwarding) {
    const value = forwarding[name];
    if (value !== undefined) list.push(name, value);
  }
  return list;
}

export function forClient(raw: readonly string[]): HeaderList {
  const head = new HeaderList();
  const hopByHop = hopByHopNames(raw);
  for (let i = 0; i < raw.length; i += 2) {
    const name = raw[i] as string;
    const lowerName = name.toLowerCase();
    if (!hopByHop.has(lowerName)) head.append(name, raw[i + 1] as string, lowerName);
  }
  // Node corrupts a non-ASCII Content-Disposition that follows Content-Length, so move the length
  // last.
  const length = head.get('content-disposition') && head.get('content-length');
  if (length) head.set('content-length', length);
  return head;
}
