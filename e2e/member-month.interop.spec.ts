// A member's month with the in-page client. Nothing that the site receives may join two visits, or a
// visit and the account.

import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { GATE_COOKIES } from '../common/src/in-page.ts';
import { USER_AGENTS } from '../gateway-plugin/src/gate/user-agent.ts';
import { divider, PASSWORD, paragraph } from '../integrations/wordpress/test/rig.ts';
import { EPOCH_SECONDS, startMembersSite } from './member-month-site.ts';
import { test } from './support/in-page.ts';
import { launchFirefox, launchPhone, launchWebKit } from './support/plain-browsers.ts';

const STORIES = ['ferry', 'harbour', 'tides', 'signpost', 'lighthouse'];
const NOTICE = "document.querySelector('anonpass-notice')?.shadowRoot";
/** With the client's notice, which says why a page did not open. */
const PAGE_TEXT = `document.readyState === 'complete' && [${NOTICE}?.textContent, document.body.innerText].join()`;
const launchChromium = () => launchPhone({ args: ['--ignore-certificate-errors'] });

/** These say what kind of request it is, or are the same for all who read in one language. */
const COMMON_HEADERS =
  /^(?:host|origin|connection|accept(?:-encoding|-language)?|content-(?:type|length)|sec-fetch-\w+|upgrade-insecure-requests|priority|pragma|cache-control|x-forwarded-(?:host|proto)|anonpass-(?:plan|attributes))$/;
/** The gate's own constants, the listed cookie, the front page, and WordPress's public files. */
const COMMON_VALUES = [
  ...Object.values(USER_AGENTS)
    .flat()
    .map((each) => `user-agent: ${each}`),
  `cookie: ${GATE_COOKIES.marker}=1`,
  'cookie: theme=dark',
  'page: /',
  'page: /favicon.ico',
];
const isPublicFile = (path) => /^\/wp-(?:includes|content)\//.test(path);

function valuesOfUrl(url) {
  const { pathname, searchParams } = new URL(url, 'https://site');
  if (isPublicFile(pathname)) return [];
  return [`page: ${pathname}`, ...[...searchParams].map((pair) => `query: ${pair.join('=')}`)];
}

function valuesOf({ path, headers: { cookie, referer, ...others } }) {
  const isCommon = (name) =>
    COMMON_HEADERS.test(name) || (isPublicFile(path) && name.startsWith('if-'));
  return [
    ...valuesOfUrl(path),
    ...(referer ? valuesOfUrl(referer) : []),
    ...(cookie ? cookie.split('; ').map((pair) => `cookie: ${pair}`) : []),
    ...Object.entries(others).flatMap(([name, value]) =>
      isCommon(name) ? [] : `${name}: ${value}`,
    ),
  ].filter((value) => !COMMON_VALUES.includes(value));
}

/** Each value that the site received in more than one phase, with those phases. */
function joins(requests) {
  // The newsletter's service knows whose id this is.
  const phases = new Map([['query: mc_eid=clara77', new Set(['account'])]]);
  for (const request of requests) {
    for (const value of valuesOf(request)) {
      phases.set(value, (phases.get(value) ?? new Set()).add(request.phase));
    }
  }
  return [...phases]
    .filter(([, all]) => all.size > 1)
    .map(([value, all]) => `${value} in ${[...all].join(' and ')}`);
}

async function member(site, browser) {
  for (const name of STORIES) {
    await site.wordpress.publish(
      name,
      paragraph('A teaser.') + divider() + paragraph(`All about the ${name}.`),
    );
  }
  // A page that is being replaced answers nothing.
  const look = (expression) =>
    expect.poll(() => browser.evaluate(expression).catch(() => undefined), {
      message: expression,
      timeout: 60_000,
    });
  const sees = async (text) => {
    await look(PAGE_TEXT).toEqual(expect.stringContaining(text));
  };
  const run = (code) => browser.evaluate(`void setTimeout(() => { ${code} })`);
  /** As a bookmark does. Firefox would let a blank page pass on the address of the page before it. */
  const open = (path) =>
    run(`const link = Object.assign(document.createElement('a'), { href: '${site.origin}${path}', rel: 'noreferrer' });
      document.documentElement.appendChild(link).click();`);
  /** As a link on the page does, with a Referer. */
  const follow = (path) => run(`location.assign('${path}')`);
  const fill = (fields) =>
    Object.entries(fields)
      .map(([id, value]) => `document.getElementById('${id}').value = '${value}';`)
      .join('');

  return {
    look,
    sees,
    run,
    open,
    follow,
    async pay() {
      await site.begin('account');
      await browser.goto(`${site.origin}/checkout`);
      await sees('Your voucher');
      await follow('/checkout/receipt');
      await look("document.readyState === 'complete' && location.pathname").toBe(
        '/checkout/receipt',
      );
      await browser.tap('#voucher');
      await look("document.querySelector('#in-page button').hidden").toBe(false);
      await browser.tap('#in-page button');
      await look('location.hash').toBe('');
      await look("document.querySelector('#in-page button').disabled").toBe(false);
    },
    /** Begins once the last session has ended, as on another day. */
    async visit(phase, story, query = '') {
      await browser.goto('about:blank');
      await look('location.href').toBe('about:blank');
      if (phase !== 'visit 1') {
        // The wallet may resume for three epochs: this one, the next, and a random delay. The
        // gateway can't say when they end, as it never sees a re-up that leaving the page cut off.
        await sleep(1000 * (3 * EPOCH_SECONDS + 1));
        expect(await site.hasLiveSession()).toBe(false);
      }
      await site.begin(phase);
      await open(`/${story}/${query}`);
      await sees(`All about the ${story}.`);
    },
    async comment() {
      await run(`${fill({ comment: 'Well put.', author: 'Clara', email: 'clara@example.com' })}
        document.getElementById('wp-comment-cookies-consent').checked = true;
        document.getElementById('submit').click();`);
      await sees('Well put.');
    },
    async signIn(name, path) {
      await follow(path);
      await sees('Use my account');
      await site.begin('account');
      await browser.tap('form button');
      await look("document.readyState === 'complete' && location.pathname").toBe('/wp-login.php');
      await run(
        `${fill({ user_login: name, user_pass: PASSWORD })} document.getElementById('wp-submit').click();`,
      );
      await look("document.readyState === 'complete' && location.pathname + location.search").toBe(
        path,
      );
    },
  };
}

for (const [name, launch] of [
  ['Chromium', launchChromium],
  ['Firefox', launchFirefox],
  ['WebKit', launchWebKit],
]) {
  test(`in ${name}, nothing joins a member's visits or names them, and an editor can work`, async ({
    own,
  }) => {
    test.slow();
    const site = await own(startMembersSite());
    const clara = await member(site, await own(launch()));
    await clara.pay();
    await clara.visit('visit 1', 'ferry');
    await clara.comment();
    await clara.visit('visit 2', 'harbour', '?mc_eid=clara77');
    await clara.follow('/tides/');
    await clara.sees('All about the tides.');

    await clara.signIn('registered', '/wp-admin/profile.php');
    await clara.follow('/signpost/');
    const BUTTON = `${NOTICE}.querySelector('[data-action=goAnonymous]')`;
    await clara
      .look(`document.readyState === 'complete' && ${BUTTON}.textContent`)
      .toBe('Go anonymous again');
    await site.begin('visit 3');
    await clara.run(`${BUTTON}.click()`);
    await clara.sees('All about the signpost.');
    await clara.visit('visit 4', 'lighthouse');

    // She opened that teaser under her name, which the gate's page had told her.
    expect(joins(site.requests)).toEqual(['page: /signpost/ in account and visit 3']);
    const sent = (phase, text) =>
      site.requests.some(
        (each) => each.phase === phase && JSON.stringify(each.headers).includes(text),
      );
    expect(sent('visit 1', 'comment_author_email')).toBe(true);
    expect(sent('account', 'wordpress_logged_in')).toBe(true);
    expect(sent('visit 4', 'theme=dark')).toBe(true);
    const sessions = new Set(
      site.requests.flatMap(({ headers }) => headers['anonpass-session'] ?? []),
    );
    expect(sessions.size).toBeGreaterThanOrEqual(4);

    const draft = await site.wordpress.publish('draft', divider() + paragraph('Not yet out.'), {
      post_status: 'draft',
    });
    await clara.signIn('editor', `/wp-admin/post.php?post=${draft}&action=edit`);
    await clara.look("wp.data.select('core/editor').getCurrentPostId()").toBe(draft);
    await clara.run(`const editor = wp.data.dispatch('core/editor');
      editor.editPost({ title: 'Saved by the editor' });
      const body = new FormData();
      body.append('file', new Blob(['notes '.repeat(350_000)]), 'notes.txt');
      editor.savePost().then(() => wp.apiFetch({ path: '/wp/v2/media', method: 'POST', body }))
        .then((file) => { window.uploaded = file.mime_type; });`);
    await clara.look('window.uploaded').toBe('text/plain');
    await clara.open(`/?p=${draft}&preview=true`);
    await clara.sees('Not yet out.');
    await clara.look('document.title').toContain('Saved by the editor');
  });
}

test("with the gate's rules turned off, the same search finds what joins them", async ({ own }) => {
  const site = await own(startMembersSite({ rules: false }));
  const clara = await member(site, await own(launchChromium()));
  await clara.pay();
  // Signed in, she would be offered no "Save my name".
  await site.wordpress.php('WP_Session_Tokens::destroy_all_for_all_users();');
  await clara.visit('visit 1', 'ferry');
  await clara.comment();
  await clara.visit('visit 2', 'harbour', '?mc_eid=clara77');
  const found = joins(site.requests).join('\n');
  for (const join of [
    /^cookie: customer=clara-4711 in account and visit 1 and visit 2/m,
    /^cookie: comment_author_email\S+ in visit 1 and visit 2/m,
    /^query: mc_eid=clara77 in account and visit 2/m,
    /^user-agent: .* in account and visit 1/m,
  ]) {
    expect(found).toMatch(join);
  }
});
