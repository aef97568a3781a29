// The page that a voucher link opens.

import { voucherPart } from '../in-page/pages.ts';
import { link, type PageContext, page, pageHeaders } from './layout.ts';
import { MEND_LINK, MISSING_CODE } from './mend-link.ts';

// The code goes into a command that people paste into a shell, so it is only what `mendLink` matched.
const SCRIPT = `${MEND_LINK}
function show() {
  const code = mendLink(location.href);
  document.getElementById('found').hidden = !code;
  document.getElementById('missing').hidden = !!code;
  document.getElementById('code').textContent = code ?? '';
  document.getElementById('command').textContent =
    ['anonpass subscribe', location.origin, code ?? 'CODE', '--wallet wallet.json'].join(' ');
}
addEventListener('hashchange', show);
show();
`;

const INSTALL_BY_HAND = `Install it from the link on your receipt. If you have it as a folder, open
<code>chrome://extensions</code>, turn on Developer mode and choose Load unpacked; in Firefox, open
<code>about:debugging</code> and load it as a temporary add-on.`;

export function voucherHeaders({ service }: PageContext): Record<string, string> {
  const { allow } = voucherPart(service);
  // An opener must not reach the code. The wallet's frame may open a window for a passkey.
  const policy = allow ? 'same-origin-allow-popups' : 'same-origin';
  return { ...pageHeaders(SCRIPT, allow), 'cross-origin-opener-policy': policy };
}

export function voucherPage(context: PageContext): string {
  const { extension } = context.links;
  const getExtension = extension ? link(extension, 'Get the extension') : INSTALL_BY_HAND;
  const content = `<p>With Anon-Pass, this site checks that you have paid without learning which
subscriber you are.</p>
${voucherPart(context.service).html}
<ol>
<li><h2>Get the Anon-Pass extension</h2>
<p>${getExtension}</p></li>
<li><h2>Click its button in the toolbar</h2>
<p>It may be behind the puzzle piece.</p>
<div id="found" hidden><p>The click lets it take your voucher code from this page's address.</p><pre id="code"></pre></div>
${MISSING_CODE}</li>
<li><h2>Confirm</h2>
<p>From then on, subscribers' pages open by themselves. Keep the code private: whoever has it can
take your seat.</p></li>
</ol>
<section><h2>From a terminal instead</h2>
<pre id="command">anonpass subscribe URL CODE --wallet wallet.json</pre></section>
<section><p>The site still sees your IP address, your browser and what you open within one
session.</p></section>
<script>${SCRIPT}</script>`;
  const marker = '\n<meta name="anonpass-subscribe">';
  return page(context, 'Set up your subscription', content, marker);
}
