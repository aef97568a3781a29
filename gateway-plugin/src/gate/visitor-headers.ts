// The request headers that tell the site about an admitted visitor, whatever language it is written
// in.

import { createHmac } from 'node:crypto';
import type { Visitor } from '../options.ts';

const MIN_SECRET_LENGTH = 32;

export const VISITOR_HEADERS = [
  'anonpass-session',
  'anonpass-plan',
  'anonpass-attributes',
  'anonpass-allowance',
  'anonpass-signature',
] as const;

export function checkSiteSecret(secret: string | undefined): void {
  if (secret === undefined || secret.length >= MIN_SECRET_LENGTH) return;
  throw new Error(`ANONPASS_SITE_SECRET must have at least ${MIN_SECRET_LENGTH} characters.`);
}

/**
 * With `siteSecret`, the headers are signed, so that the site can tell that the gateway set them.
 * The secret itself is not sent, because a page that echoes its request would reveal it.
 */
export function visitorHeaders(visitor: Visitor, siteSecret?: string): Record<string, string> {
  const { sessionId = '', plan, allowance } = visitor;
  const attributes =
    Object.keys(visitor.attributes).length > 0 ? `${new URLSearchParams(visitor.attributes)}` : '';
  const headers: Record<string, string> = {
    [allowance ? 'anonpass-allowance' : 'anonpass-session']: allowance ?? sessionId,
    'anonpass-plan': plan,
    'anonpass-attributes': attributes,
  };
  if (siteSecret === undefined) return headers;
  const time = Math.floor(Date.now() / 1000);
  const mac = createHmac('sha256', siteSecret).update(
    [time, sessionId, plan, attributes, ...(allowance ? [allowance] : [])].join('\n'),
  );
  headers['anonpass-signature'] = `${time}.${mac.digest('hex')}`;
  return headers;
}
