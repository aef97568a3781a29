// The part of Content-Security-Policy that decides whether the in-page client's script and frame load.

import { attribute, elementsIn } from './html.ts';
import type { Reply } from './probe.ts';

/** Each directive's sources. */
export type Policy = Map<string, string[]>;

/** The page's policies, from its headers and meta tags. A browser enforces them all. */
export function policiesOf(page: Reply): Policy[] {
  const inPage = elementsIn(page, 'meta')
    .filter((meta) => attribute(meta, 'http-equiv')?.toLowerCase() === 'content-security-policy')
    .map((meta) => attribute(meta, 'content') ?? '');
  return [...(page.headers.get('content-security-policy')?.split(',') ?? []), ...inPage].map(
    (text) => {
      const directives = text.split(';').map((directive) => directive.trim().split(/\s+/));
      // Of two directives with one name, the first counts.
      return new Map(
        directives.toReversed().map(([name = '', ...sources]) => [name.toLowerCase(), sources]),
      );
    },
  );
}

/** Whether one source expression, such as `'self'` or `*.example.com`, allows `url`. */
function sourceAllows(source: string, url: URL, page: URL): boolean {
  if (source === "'self'") return url.origin === page.origin;
  // In CSP, `http:` allows https too.
  if (source === '*' || source === 'http:' || source === url.protocol) return true;
  const parts = /^(?:(https?:)\/\/)?([\w*.-]+)(?::(\d+|\*))?(\/.*)?$/.exec(source);
  if (!parts) return false;
  const [, scheme, host = '', port = '', path = '/'] = parts;
  return (
    (scheme !== 'https:' || url.protocol === 'https:') &&
    (host.startsWith('*') ? url.hostname.endsWith(host.slice(1)) : url.hostname === host) &&
    (port === '*' || port.replace(/^(?:80|443)$/, '') === url.port) &&
    (path.endsWith('/') ? url.pathname.startsWith(path) : url.pathname === path)
  );
}

/** The first of these directives that the policy has, falling back to `default-src`. */
const sourcesFor = (policy: Policy, ...names: string[]): string[] | undefined =>
  [...names, 'default-src'].map((name) => policy.get(name)).find(Boolean);

export function allowsFrame(policy: Policy, url: URL, page: URL): boolean {
  const sources = sourcesFor(policy, 'frame-src', 'child-src');
  return !sources || sources.some((source) => sourceAllows(source.toLowerCase(), url, page));
}

/** `tag` has the script tag's `nonce` and `integrity`. */
export function allowsScript(
  policy: Policy,
  url: URL,
  page: URL,
  tag: { nonce?: string; integrity?: string },
): boolean {
  const sources = sourcesFor(policy, 'script-src-elem', 'script-src');
  if (
    !sources ||
    sources.includes(`'nonce-${tag.nonce}'`) ||
    sources.includes(`'${tag.integrity}'`)
  )
    return true;
  // With 'strict-dynamic', browsers ignore hosts and 'self'.
  const lowered = sources.map((source) => source.toLowerCase());
  return (
    !lowered.includes("'strict-dynamic'") &&
    lowered.some((source) => sourceAllows(source, url, page))
  );
}

export function isSandboxed(policy: Policy): boolean {
  const allowed = policy.get('sandbox');
  return (
    allowed !== undefined &&
    !(allowed.includes('allow-scripts') && allowed.includes('allow-same-origin'))
  );
}
