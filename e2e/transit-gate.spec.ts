import { decode, encode } from '@digitalbazaar/base45';
import { expect } from '@playwright/test';
import { Resvg } from '@resvg/resvg-js';
import { createScanVerifier } from 'anonpass/server';
import { renderSVG } from 'uqr';
import { cleanUp } from '../common/test/support/process.ts';
import { startRedis } from '../common/test/support/redis.ts';
import {
  button,
  buyPass,
  enterCode,
  expectAccessible,
  expectVerdict,
  hurry,
  removePass,
  showCode,
  test,
} from './support/transit.ts';

const bytesOf = (text) => decode(text.slice('AP1:'.length));
const textOf = (bytes) => `AP1:${encode(bytes)}`;

function withBitFlipped(text, offset) {
  const bytes = bytesOf(text);
  bytes[offset] ^= 1;
  return textOf(bytes);
}

function photograph(content, blur) {
  const code = renderSVG(content, { border: 4 });
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="500" height="500">
    <filter id="blur"><feGaussianBlur stdDeviation="${blur}"/></filter>
    <g filter="url(#blur)">${code}</g>
  </svg>`;
  return new Resvg(svg, { font: { loadSystemFonts: false } }).render().asPng();
}

/** A scanner does not wait for one key to land before it sends the next. */
async function typeLikeScanner(page, text) {
  await Promise.all([...text].map((key) => page.keyboard.down(key)));
}

/** Gets a code on a phone, whose page then becomes a gate: a page is costly to open. */
async function bringCodeTo(metro, name) {
  const page = await metro.screen('/app/');
  await buyPass(page);
  const text = await showCode(page);
  await page.goto(`${metro.url}gate/${name}`);
  return { text, gate: page };
}

test.afterAll(cleanUp);

test('bad codes are refused with their reason, and the good one still works', async ({ metro }) => {
  const { text, gate } = await bringCodeTo(metro, 'north');

  for (const [code, reason] of [
    ['<img src=x onerror=alert(1)>', 'not a Meridian Metro code'],
    [text.replace(/.$/, '~'), 'misread'],
    [textOf(new Uint8Array(40)), 'not a pass'],
    [textOf(new Uint8Array(5000)), 'misread'],
    [withBitFlipped(text, bytesOf(text).length - 1), 'not genuine'],
    [withBitFlipped(text, 10), 'not for this service'],
    [textOf(bytesOf(text).subarray(0, 400)), 'not genuine'],
  ]) {
    await enterCode(gate, code);
    await expectVerdict(gate, 'Refuse', reason);
    await hurry(gate);
  }

  const present = (buffer) =>
    gate.locator('#picture').setInputFiles({ name: 'code.png', mimeType: 'image/png', buffer });
  await present(photograph('https://menu.example/', 0));
  await expectVerdict(gate, 'Refuse', 'not a Meridian Metro code');
  await present(photograph(text, 5));
  await expectVerdict(gate, 'Refuse', 'sharper');
  await present(Buffer.from('not a picture'));
  await expectVerdict(gate, 'Refuse', 'not a picture');
  await expectAccessible(gate);

  await button(gate, 'Start the camera').click();
  await expect(gate.locator('#camera-note')).toContainText('The other readers still work');

  await metro.stop();
  await enterCode(gate, text);
  await expectVerdict(gate, '…', 'Checking');
  await hurry(gate, 10_000);
  await expectVerdict(gate, 'Refuse', 'not answering');
  await metro.start();

  await test.step('a hand scanner types wherever the focus is, despite Caps Lock, a stray key and half a scan', async () => {
    await button(gate, 'Read a picture').focus();
    await typeLikeScanner(gate, `x${text.slice(0, 20)}${text.toLowerCase()}\n\n`);
    await expectVerdict(gate, 'Admit', 'good trip');
  });
  await present(photograph(text, 0));
  await expectVerdict(gate, 'Refuse', 'used a short while ago');
});

test('each rider gets the right verdict, and sees it', async ({ metro }) => {
  const phone = await metro.phone();
  const codes = [];
  for (let riders = 0; riders < 4; riders++) {
    await buyPass(phone);
    codes.push(await showCode(phone));
    await removePass(phone);
  }
  const gate = await metro.open('/gate/north', phone.context());
  const loseReply = async (route) => {
    await route.fetch();
    await route.abort();
  };

  await test.step('when three scan at once', async () => {
    await gate.evaluate(
      (texts) => {
        const [display, keys] = ['display', 'keys'].map((id) => document.getElementById(id));
        window.painted = [];
        const note = () => painted.push([display.dataset.state, performance.now()]);
        new MutationObserver(note).observe(display, { attributes: true });
        for (const text of texts) {
          keys.value = text;
          keys.form.requestSubmit();
        }
      },
      [codes[0], codes[0], 'junk'],
    );
    await expectVerdict(gate, 'Refuse', 'not a Meridian Metro code');
    const painted = await gate.evaluate(() => window.painted);
    expect(painted.map(([state]) => state).join()).toBe(
      'checking,admit,checking,refuse,checking,refuse',
    );
    for (const verdict of [1, 3])
      expect(painted[verdict + 1][1] - painted[verdict][1]).toBeGreaterThan(1000);
  });

  await test.step('through a short outage', async () => {
    await metro.stop();
    await Promise.all([gate.waitForEvent('requestfailed'), enterCode(gate, codes[1])]);
    await metro.start();
    await expectVerdict(gate, 'Admit', 'good trip');
  });

  await test.step('when a reply is lost, though a second scan is still refused', async () => {
    await gate.reload();
    await gate.route('**/scan?*', loseReply, { times: 1 });
    await enterCode(gate, codes[2]);
    await expectVerdict(gate, 'Admit', 'good trip');
    await enterCode(gate, codes[2]);
    await expectVerdict(gate, 'Refuse', 'used a short while ago');
  });

  await test.step('when every reply is lost, and the rider scans again', async () => {
    await gate.route('**/scan?*', loseReply);
    await Promise.all([gate.waitForEvent('requestfailed'), enterCode(gate, codes[3])]);
    await hurry(gate, 10_000);
    await expectVerdict(gate, 'Refuse', 'not answering');
    await gate.unrouteAll();
    await enterCode(gate, codes[3]);
    await expectVerdict(gate, 'Admit', 'good trip');
  });
});

test('a gate built from the public directory alone shares held tokens through Redis', async ({
  metro,
}) => {
  const redis = (await startRedis()).url;
  await metro.stop();
  await metro.start({ redis });
  const elsewhere = await createScanVerifier({ url: metro.url, redis, now: metro.now });
  try {
    const { text, gate } = await bringCodeTo(metro, 'south');
    expect(await elsewhere.check(bytesOf(text))).toMatchObject({ admit: true });
    await enterCode(gate, text);
    await expectVerdict(gate, 'Refuse', 'used a short while ago');
  } finally {
    await elsewhere.close();
  }
});

test("the gates' routes refuse what no reader would send", async ({ metro, request }) => {
  const post = async (path, options) => (await request.post(metro.url + path, options)).status();
  const headers = { 'content-type': 'application/anonpass' };
  expect(await post('gate/north/scan', { headers, data: Buffer.alloc(4097) })).toBe(413);
  expect(await post('gate/north/tap', { data: { card: 'constructor' } })).toBe(400);
  expect(await post('gate/west/scan', { headers, data: Buffer.alloc(10) })).toBe(404);
  expect(await post('checkout', { data: { orderId: 7 } })).toBe(400);
});

test('a card in the simulator shows its fare class, and what stayed hidden', async ({ metro }) => {
  const gate = await metro.screen('/gate/north');
  await expect(gate.locator('#card-note')).toContainText('Java Card applet in a simulator');
  await button(gate, 'Student card').click();
  await expectVerdict(gate, 'Admit', 'Fare classStudent.*Stayed hiddenHome zone');
});

test('without Java the gate uses the software holder, and says so', async ({ metro }) => {
  const { PATH } = process.env;
  const gate = await metro.screen('about:blank');
  try {
    process.env.PATH = '';
    await gate.goto(`${metro.url}gate/south`);
    await expect(gate.locator('#card-note')).toContainText('a software holder stands in');
  } finally {
    process.env.PATH = PATH;
  }
  await button(gate, 'Expired card').click();
  await expectVerdict(gate, 'Refuse', 'has expired');
  await button(gate, 'Foreign card').click();
  await expectVerdict(gate, 'Refuse', 'another issuer');
  await button(gate, 'Senior card').click();
  await expectVerdict(gate, 'Admit', 'Fare classSenior.*Stayed hiddenHome zone');
});
