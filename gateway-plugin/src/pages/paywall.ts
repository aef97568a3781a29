// The page that a refused browser sees, unless the publisher has one of their own.

import escapeHtml from 'escape-html';
import { ROUTES } from '../../../common/src/http.ts';
import { paywallPart } from '../in-page/pages.ts';
import type { Refusal } from '../options.ts';
import { link, type PageContext, page, pageHeaders } from './layout.ts';

export const paywallHeaders = ({ service }: PageContext): Record<string, string> =>
  pageHeaders(undefined, paywallPart(service).allow);

export function paywallPage(context: PageContext, { status, message }: Refusal): string {
  const { subscribe, extension } = context.links;
  const { html, head } = paywallPart(context.service);
  const content = `<p>${escapeHtml(message)}</p>
${subscribe ? link(subscribe, 'Subscribe', 'button') : ''}
<section><p>Have a voucher, or subscribed before? ${link(ROUTES.subscribe, 'Set up Anon-Pass')}</p>
${extension ? `<p>New to this browser? ${link(extension, 'Get the extension')}</p>` : ''}
${html}</section>`;
  const heading = status === 401 ? 'For subscribers' : 'Not part of your subscription';
  return page(context, heading, content, head);
}
