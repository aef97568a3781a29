// What a browser in anonymous mode gets in place of an account page, such as the checkout. It asks
// the reader to leave anonymous mode first, so that their name is not tied to what they have read.

import escapeHtml from 'escape-html';
import { IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import type { PageContext } from '../page-context.ts';
import { link, page, pageHeaders, scriptTag } from './layout.ts';
import { htmlPhrases } from './texts.ts';

export const accountHeaders = (context: PageContext): Record<string, string> =>
  pageHeaders(context, { client: true, form: true });

/** `to` is the path to open afterwards. The form needs no script and no wallet. */
export function accountPage(context: PageContext, { to }: { to: string }): string {
  const say = htmlPhrases(context);
  const action = `${IN_PAGE_ROUTES.useAccount}?${new URLSearchParams({ to })}`;
  const content = `<p>${say('page.account.text')}</p>
<form method="post" action="${escapeHtml(action)}" data-turbo="false" hx-boost="false">
<button>${say('page.account.use')}</button></form>
<p>${link('/', say('page.account.stay'))}</p>
<section><p>${say('page.account.later')}</p></section>`;
  return page(context, say('page.account.title'), content, scriptTag(context));
}

/** The reply to that form. It goes with `pageHeaders(context)`. */
export function switchingPage(context: PageContext, { next }: { next: string }): string {
  const say = htmlPhrases(context);
  const content = link(next, say('page.switching.continue'), 'button');
  return page(context, say('page.switching.title'), content);
}
