// The page that a voucher link opens. A voucher is the secret code that a subscriber gets for
// paying. It is in the link's fragment, so only the page's script sees it.

import { ROUTES } from '../../../common/src/http.ts';
import type { PageContext } from '../page-context.ts';
import { link, page, pageHeaders, scriptTag } from './layout.ts';
import { REPAIR_LINK } from './repair-link.ts';
import { htmlPhrases } from './texts.ts';

type Say = ReturnType<typeof htmlPhrases>;

// The code goes into a command that people paste into a shell, so it is only what `repairLink` matched.
// A link counts as cut only if it has a piece of a code, and not, say, a mailer's parameter alone.
const SCRIPT = `${REPAIR_LINK}
function show() {
  const code = repairLink(location.href);
  const isCut = !code && /subscribe[^#%]*(?:#|%(?:25)*23)[0-9a-z]{1,32}(?:-|$)/i.test(location.href);
  for (const note of document.querySelectorAll('.cut')) note.hidden = !isCut;
  document.getElementById('found').hidden = !code;
  document.getElementById('missing').hidden = !!code;
  document.getElementById('code').textContent = code ?? '';
  document.getElementById('command').textContent =
    ['anonpass subscribe', location.origin, code ?? 'CODE', '--wallet wallet.json'].join(' ');
}
addEventListener('hashchange', show);
show();
`;

export function voucherHeaders(context: PageContext): Record<string, string> {
  // An opener must not reach the code. The wallet's frame may open a window for a passkey.
  const policy = context.service?.inPage ? 'same-origin-allow-popups' : 'same-origin';
  return {
    ...pageHeaders(context, { inlineScript: SCRIPT, client: true }),
    'cross-origin-opener-policy': policy,
  };
}

function inPagePart(say: Say): string {
  return `<div id="in-page" data-home="${ROUTES.subscribe}">
<p class="cut important" hidden>${say('page.voucher.cut')}</p>
<button hidden>${say('page.voucher.use')}</button>
<p id="status" class="important" role="status">${say('page.voucher.noScript')}</p>
</div>
<section id="promise"><h2>${say('page.voucher.inPage')}</h2>
<p>${say('page.voucher.promise')}</p>
<p>${say('page.voucher.limits')}</p>
<p>${say('page.voucher.trust')}</p></section>`;
}

function extensionSteps(say: Say, download: string | undefined): string {
  return `<ol>
<li><h2>${say('page.voucher.step1')}</h2>
<p>${download ? link(download, say('page.getExtension')) : say('page.voucher.byHand')}</p></li>
<li><h2>${say('page.voucher.step2')}</h2>
<p>${say('page.voucher.puzzle')}</p>
<div id="found" hidden><p>${say('page.voucher.found')}</p><pre id="code"></pre></div>
<div id="missing"><p><label for="pasted"><span class="cut" hidden>${say('page.voucher.cut')} </span>${say('page.voucher.paste')}</label></p>
<input id="pasted" autocomplete="off" autocapitalize="off" spellcheck="false"></div></li>
<li><h2>${say('page.voucher.step3')}</h2>
<p>${say('page.voucher.afterwards')}</p></li>
</ol>
<section><h2>${say('page.voucher.terminal')}</h2>
<pre id="command">anonpass subscribe URL CODE --wallet wallet.json</pre></section>
<section><p>${say('page.voucher.stillSees')}</p></section>`;
}

export function voucherPage(context: PageContext): string {
  const say = htmlPhrases(context);
  const inPage = context.service?.inPage;
  const content = `<p>${say('page.voucher.intro')}</p>
${inPage ? inPagePart(say) : `<p class="important">${say('page.needsComputer')}</p>`}
<div class="computer">
${inPage ? `<section><h2>${say('page.voucher.withExtension')}</h2></section>` : ''}
${extensionSteps(say, context.links.extension)}
</div>
<script>${SCRIPT}</script>${scriptTag(context)}`;
  return page(context, say('page.voucher.title'), content, '\n<meta name="anonpass-subscribe">');
}
