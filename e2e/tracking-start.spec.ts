// Chromium fetches the link that starts it before an extension can hold the request back.

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startDisplay } from './support/display.ts';
import { expect, subscribe, test, until, visitEnds } from './support/fixtures.ts';
import { keepInstalled, startPlain } from './support/plain-chromium.ts';
import { html } from './support/site-routes.ts';

const routes = {
  '/mark': {
    reply: () => ({
      ...html('Marked', `<script>document.cookie = 'script=marked; Max-Age=3600'</script>`),
      headers: { 'set-cookie': 'header=marked; Max-Age=3600; HttpOnly' },
    }),
  },
  '/mailed': { guard: {}, reply: () => html('Mailed', `<script>fetch('/shown')</script>`) },
};

test('a link that starts the browser opens, with no cookie of the last visit', async ({
  launch,
  publish,
}) => {
  const [publisher, control] = [await publish({ routes }), await publish({ routes })];
  const profile = await mkdtemp(join(tmpdir(), 'anonpass-plain-'));
  const subscriber = await launch({ profile });
  await subscribe(subscriber, publisher);
  for (const site of [control, publisher]) await subscriber.read(site, '/mark', 'Marked');
  await subscriber.read(publisher);
  const { session, headers } = publisher.requestsFor('/article').at(-1);
  expect(headers.cookie.match(/=marked/g)).toHaveLength(2);
  await subscriber.close();
  await keepInstalled(profile, subscriber.extensionId);
  await visitEnds(publisher);

  const seen = publisher.requests.length;
  const screen = await startDisplay();
  const links = [publisher, control].map(({ origin }) => `${origin}/mailed`);
  const stop = startPlain(profile, links, screen.display);
  try {
    await expect.poll(() => publisher.requestsFor('/shown').length, { timeout: 90_000 }).toBe(1);
    await until(() => control.requestsFor('/mailed').length).toBe(1);
    expect(control.requestsFor('/mailed')[0].headers.cookie.match(/=marked/g)).toHaveLength(2);
    const cookies = publisher.requests.slice(seen).map(({ headers }) => headers.cookie);
    expect(cookies.join()).not.toContain('marked');
    expect(cookies.join()).not.toContain(session);
  } finally {
    await stop();
    screen.close();
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  }
});
