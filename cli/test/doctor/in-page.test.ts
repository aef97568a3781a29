import { afterAll, describe, expect, test } from 'vitest';
import { cleanUp } from '../../../common/test/support/process.ts';
import { checkWalletOrigin } from '../../src/doctor/in-page.ts';
import { deploy, matching, TAG, WELL_KNOWN } from './deploy.ts';

afterAll(cleanUp);

const pass = (path, directives) => `location ~ ${path} { proxy_pass http://app; ${directives} }`;

/** A service with a wallet origin, whose teaser at `/page` has this markup and these headers. */
const withPage = (context, { html = TAG, headers = {}, files = {}, ...setUp }) =>
  deploy(context, {
    wallet: '',
    service: { accountPaths: ['/account'] },
    site(app, gate) {
      for (const [path, text] of Object.entries(files)) {
        app.get(path, (_request, response) => response.type('js').send(text));
      }
      app.get('/page', gate.guard({ optional: true }), (_request, response) =>
        response.set(headers).send(html),
      );
    },
    ...setUp,
  });

describe('accounts and sessions', () => {
  test.for([
    [{ html: `${TAG}<a href="/account/">You</a><a href="/news/login-trouble">News</a>` }, []],
    [
      { html: `${TAG}<a href="/checkout/?plan=1">Join</a>` },
      [/links to \/checkout\/, which is no account/],
    ],
    [
      { nginx: 'location /account { return 200 orders; }' },
      [/gets 200 at .*account, and not the page/],
    ],
    [{ nginx: 'proxy_hide_header Clear-Site-Data;' }, [/does not wipe cookies/]],
    [
      { nginx: 'location ~ in-page/cookie { return 204; }' },
      [/answers 204 when a browser that was never wiped/],
    ],
    [{ nginx: 'add_header Set-Cookie balancer=7;' }, [/"balancer" between sessions/]],
    [{ headers: { 'set-cookie': 'sid=1' } }, []],
  ])('%#: finds $1', async ([setUp, says], context) => {
    expect(await (await withPage(context, setUp)).faults('/page')).toEqual(matching(...says));
  });

  test('an account path that needs a subscription', async (context) => {
    const site = await deploy(context, {
      service: { accountPaths: ['/checkout'] },
      site: (app, gate) => app.use('/checkout', gate.guard()),
    });
    expect(await site.faults()).toEqual(matching(/\/checkout asks for a subscription/));
  });

  test('a comment form that offers to save a name', async (context) => {
    const site = await deploy(context, {
      site: (app, gate) =>
        app.get('/post', gate.guard(), (_request, response) =>
          response.send('Paid <input name="wp-comment-cookies-consent" type="checkbox">'),
        ),
    });
    expect(await site.faults('/post', { subscribed: true })).toEqual(matching(/"Save my name"/));
  });
});

describe("a page's set-up", () => {
  const policy = (value) => ({ headers: { 'content-security-policy': value } });
  const FRAMES = "frame-src 'self' 127.0.0.1:*";
  const STRICT = "script-src 'self' 'nonce-n1' 'strict-dynamic'";
  const isolated = { headers: { 'cross-origin-embedder-policy': 'require-corp' } };

  test.for([
    [policy(`default-src 'self'; ${FRAMES}`), []],
    [policy("default-src 'self'"), [/blocks the wallet's frame/]],
    [policy(`${FRAMES}, child-src 'none'`), [/blocks the wallet's frame/]],
    [policy(`script-src http://127.0.0.1:*${WELL_KNOWN}/`), []],
    [policy('script-src http://127.0.0.1:*/js/'), [/blocks the in-page client's script/]],
    [policy(STRICT), [/blocks the in-page client's script/]],
    [{ ...policy(STRICT), html: TAG.replace('async', 'nonce="n1"') }, []],
    [
      { html: `<meta http-equiv="Content-Security-Policy" content="script-src 'none'">${TAG}` },
      [/script/],
    ],
    [policy('sandbox allow-scripts'), [/sandbox/]],
    [{ html: 'Teaser' }, [/does not load the in-page client/]],
    [{ html: TAG.replace('async', 'type="4f2a-text/javascript"') }, [/Rocket Loader/]],
    [isolated, []],
    [
      { ...isolated, wallet: 'proxy_hide_header Cross-Origin-Resource-Policy;' },
      [/Embedder-Policy blocks/],
    ],
    [{ headers: { 'clear-site-data': '"*"' } }, []],
    [
      { headers: { 'clear-site-data': '"*"' }, wallet: undefined, inPage: true },
      [/erases readers' wallets/],
    ],
    [{ service: { branding: { logo: '/paid' } } }, [/logo .* answers a stranger 401/]],
  ])('%#: finds $1', async ([setUp, says], context) => {
    expect(await (await withPage(context, setUp)).faults('/page')).toEqual(matching(...says));
  });

  test("the gateway's own paywall has no fault", async (context) => {
    const results = await (await withPage(context, {})).results('/paid');
    expect(results.filter(({ verdict }) => verdict === 'fault')).toEqual([]);
    expect(results.map(({ check }) => check)).toContain('page');
  });

  test.for([
    ['onfetch = (event) => event.respondWith(caches.match(event.request));', 1],
    [`onfetch = ({ request }) => request.url.includes('${WELL_KNOWN}/');`, 0],
    ['onpush = () => {};', 0],
  ])('the service worker %s', async ([code, count], context) => {
    const files = { '/app.js': "navigator.serviceWorker.register('/sw.js')", '/sw.js': code };
    const site = await withPage(context, { files, html: `${TAG}<script src="/app.js"></script>` });
    const named = (await site.results('/page')).filter(({ says }) => says.includes('/sw.js'));
    expect(named.map(({ verdict }) => verdict)).toEqual(Array(count).fill('warn'));
  });
});

describe('a proxy', () => {
  test("that keeps Host from the wallet's frame is named, and the release is not blamed", async (context) => {
    const site = await withPage(context, { wallet: pass(WELL_KNOWN, '') });
    expect(await site.faults('/page')).toEqual(matching(/is not told that host's name/));
  });

  test.for([
    ['', ['warn']],
    ['client_max_body_size 64m;', []],
  ])('with the limit "%s" on uploads', async ([nginx, verdicts], context) => {
    const results = await (await deploy(context, { nginx })).results('/story');
    expect(
      results.filter(({ check }) => check === 'uploads').map(({ verdict }) => verdict),
    ).toEqual(verdicts);
  });
});

test('a public service with no wallet origin is told how to move', () => {
  const origins = ['https://www.news.example'];
  expect(checkWalletOrigin({ origins, inPage: {} })).toMatchObject([
    { verdict: 'warn', next: expect.stringContaining('"origin": "https://wallet.news.example"') },
  ]);
  expect(checkWalletOrigin({ origins, inPage: { origin: 'https://w.news.example' } })).toEqual([]);
  expect(checkWalletOrigin({ origins: ['http://localhost:3000'], inPage: {} })).toEqual([]);
});
