// Where "Get the extension" leads. A real publisher links to the browsers' stores.

import { html } from 'anonpass/membership';
import type { FastifyInstance } from 'fastify';
import { EXTENSION_DIR } from '../browser.ts';
import { heading, sendPage } from '../layout.ts';

export const EXTENSION_PATH = '/extension';

export async function extensionPage(app: FastifyInstance): Promise<void> {
  const title = 'Get the extension';
  const body = html`<div class="column">
    ${heading('For Chromium and Chrome', title, 'If the demo opened this browser, it has the extension already.')}
    <section class="card checkout">
      <p>Go to <code>chrome://extensions</code>, turn on <strong>Developer mode</strong>, choose
        <strong>Load unpacked</strong> and pick this folder:</p>
      <code class="voucher">${EXTENSION_DIR}</code>
      <p>Then go back to your voucher.</p>
    </section>
  </div>`;
  app.get(EXTENSION_PATH, (_request, reply) => sendPage(reply, { title, body }));
}
