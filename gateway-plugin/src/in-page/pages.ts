// What the in-page client adds to the gateway's own pages.

import type { Service } from '../../../common/src/directory.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { type ClientFile, clientFiles } from './files.ts';

export interface PagePart {
  readonly html: string;
  readonly head?: string;
  /** What the page's Content-Security-Policy must allow for it. */
  readonly allow?: { readonly script: string; readonly frames: string };
}

const NEEDS_A_COMPUTER: PagePart = {
  html: `<p class="phone">On this site, Anon-Pass needs a computer with Chrome, Edge or Firefox. It
does not work on a phone or in Safari.</p>`,
};

function scriptOf(name: string, { origin = '' }: NonNullable<Service['inPage']>) {
  const { path, integrity } = clientFiles()[name] as ClientFile;
  return {
    attributes: `src="${path}" integrity="${integrity}"`,
    allow: { script: `'${integrity}'`, frames: `'self' ${origin}`.trim() },
  };
}

/** Its script runs before anything is drawn, so that a subscriber need not see the paywall. */
export function paywallPart(service: Service | undefined): PagePart {
  if (!service?.inPage) return NEEDS_A_COMPUTER;
  const { attributes, allow } = scriptOf('client', service.inPage);
  return { html: '', head: `\n<script ${attributes}></script>`, allow };
}

export function voucherPart(service: Service | undefined): PagePart {
  if (!service?.inPage) return NEEDS_A_COMPUTER;
  const { attributes, allow } = scriptOf('voucher', service.inPage);
  const html = `<section id="in-page" data-home="${ROUTES.subscribe}">
<h2>In page, with no install</h2>
<p>Your name stays out of the publisher's records of what you read. But the publisher serves this
code, and could still track you by cookies, connection or address. The extension protects more.</p>
<button hidden>Use on this device</button>
</section><script ${attributes} async></script>
<section><h2>With the extension, on a computer</h2></section>`;
  return { html, allow };
}
