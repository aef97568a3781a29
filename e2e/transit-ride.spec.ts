// A ride from end to end: an offline phone, a gate's camera, and everyone who tries to follow.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { chromium, expect } from '@playwright/test';
import { CHROMIUM, CHROMIUM_ARGS } from './support/programs.ts';
import {
  button,
  buyPass,
  EPOCH_MS,
  enterCode,
  expectVerdict,
  PHONE,
  recoveryCodeOf,
  removePass,
  restore,
  showCode,
  shownCode,
  test,
} from './support/transit.ts';

const run = promisify(execFile);
const USED = 'used a short while ago';

/** A phone as a camera sees it: tilted, dim and noisy. */
function film(picture, video, blur = 0) {
  const filters = [
    'scale=-2:900,pad=1280:900:(ow-iw)/2:0:gray,rotate=0.1:c=gray,crop=1280:720',
    `gblur=sigma=${blur},eq=contrast=0.7,noise=alls=12:allf=t`,
  ];
  const input = ['-v', 'error', '-y', '-loop', '1', '-framerate', '10', '-i', picture];
  const output = ['-frames:v', '3', '-pix_fmt', 'yuv420p', video];
  return run('ffmpeg', [...input, '-vf', filters.join(), ...output]);
}

/** Waits until the gate has looked at more of the camera's frames. */
function framesPass(gate, count) {
  return gate.evaluate(async (left) => {
    const { prototype } = OffscreenCanvasRenderingContext2D;
    const { drawImage } = prototype;
    await new Promise((resolve) => {
      prototype.drawImage = function (...details) {
        if (--left === 0) resolve();
        drawImage.apply(this, details);
      };
    });
  }, count);
}

test('an offline rider is admitted by camera, once, and again after the lockout', async ({
  metro,
}, testInfo) => {
  const [profile, picture, video] = ['profile', 'phone.png', 'camera.y4m'].map((name) =>
    testInfo.outputPath(name),
  );
  const switchOnPhone = async () =>
    metro.adopt(
      await chromium.launchPersistentContext(profile, {
        ...PHONE,
        executablePath: CHROMIUM,
        args: CHROMIUM_ARGS,
      }),
    );

  const atHome = await switchOnPhone();
  const shop = await metro.open('/app/', atHome);
  await buyPass(shop);
  const devtools = await atHome.newCDPSession(shop);
  const obstacles = async () =>
    (await devtools.send('Page.getInstallabilityErrors')).installabilityErrors;
  expect(await obstacles()).toEqual([]);
  // A page with no manifest, to show that this browser does check.
  await shop.goto(`${metro.url}gate/north`);
  expect(await obstacles()).not.toEqual([]);
  await atHome.close();

  await metro.stop();
  const underground = await switchOnPhone();
  await underground.setOffline(true);
  const phone = await metro.open('/app/', underground);
  await button(phone, 'Show my code').click();
  const text = await shownCode(phone);
  await phone.screenshot({ path: picture });
  await button(phone, 'Done').click();
  await metro.start();

  expect(text).toMatch(/^AP1:[0-9A-Z $%*+./:-]+$/);
  expect((await run('zbarimg', ['--quiet', '--raw', picture])).stdout).toBe(`${text}\n`);

  await film(picture, video, 4);
  const kiosk = await chromium.launch({
    executablePath: CHROMIUM,
    args: [
      ...CHROMIUM_ARGS,
      '--use-fake-device-for-media-stream',
      '--use-fake-ui-for-media-stream',
      `--use-file-for-fake-video-capture=${video}`,
    ],
  });
  try {
    const gate = await kiosk.newPage();
    const hosts = new Set();
    gate.on('request', (request) => hosts.add(new URL(request.url()).host));

    await gate.goto(`${metro.url}gate/north?camera`);
    await expect(gate.locator('#camera-note')).toContainText(/blurred|No readable code/);
    await expectVerdict(gate, 'Ready', 'Show your code');
    await gate.goto('about:blank');

    await film(picture, video);
    await gate.goto(`${metro.url}gate/north`);
    // A phone whose clock is ahead only has to stay in view.
    metro.setGateTime(-2000);
    await button(gate, 'Start the camera').click();
    await expectVerdict(gate, 'Refuse', 'clock is ahead');
    metro.setGateTime(30_000);
    await expectVerdict(gate, 'Admit', 'good trip');
    // Staying longer must not turn its admission into a refusal.
    metro.requests.length = 0;
    await framesPass(gate, 3);
    expect(metro.requests.join()).not.toContain('/gate/north/scan');

    await gate.goto(`${metro.url}gate/north?camera`);
    await expectVerdict(gate, 'Refuse', USED);
    expect([...hosts]).toEqual([new URL(metro.url).host]);

    await expect(phone.locator('#next-ride')).toHaveText('12:18');
    await metro.setTime(3 * EPOCH_MS - 1000);
    await expect(button(phone, 'Show my code')).toBeDisabled();
    await expect(phone.locator('#wait')).toHaveText('in 1 s');

    await metro.setTime(3 * EPOCH_MS);
    await expect(phone.locator('#next-ride')).toHaveText('Now');
    await gate.goto(`${metro.url}gate/south`);
    await enterCode(gate, await showCode(phone));
    await expectVerdict(gate, 'Admit', 'good trip');
  } finally {
    await kiosk.close();
  }
});

test("a copied pass is refused at the other gate, over the epoch's edge, and until the lockout ends", async ({
  metro,
}) => {
  const phone = await metro.phone();
  await buyPass(phone);
  const copy = await metro.phone();
  await restore(copy, await recoveryCodeOf(phone));
  const north = await metro.open('/gate/north', phone.context());
  const south = await metro.open('/gate/south', north.context());

  await metro.setTime(EPOCH_MS - 15_000);
  const [first, second] = [await showCode(phone), await showCode(copy)];
  expect(second).not.toBe(first);
  await enterCode(north, first);
  await expectVerdict(north, 'Admit', 'good trip');
  await enterCode(south, second);
  await expectVerdict(south, 'Refuse', USED);

  const tryAt = async (time, headline, reason) => {
    await metro.setTime(time);
    await button(copy, "I didn't ride: make a new code").click();
    await south.reload();
    await enterCode(south, await shownCode(copy));
    await expectVerdict(south, headline, reason);
  };
  await tryAt(EPOCH_MS + 1000, 'Refuse', USED);
  await tryAt(3 * EPOCH_MS - 15_000, 'Refuse', USED);
  await tryAt(3 * EPOCH_MS, 'Admit', 'good trip');
});

test("codes cope with an epoch's end", async ({ metro }) => {
  const phone = await metro.phone();
  await buyPass(phone);
  const gate = await metro.open('/gate/north', phone.context());

  await test.step('one shown before the edge is taken off the screen, but read just after', async () => {
    await metro.setTime(EPOCH_MS - 12_000);
    await button(phone, 'Show my code').click();
    const text = await shownCode(phone);
    await expect(phone.locator('#code-life')).toContainText('next 12 s');
    await metro.setTime(EPOCH_MS + 3000);
    await expect(phone.locator('#qr')).toBeHidden();
    await enterCode(gate, text);
    await expectVerdict(gate, 'Admit', 'good trip');
  });

  await test.step('one asked for in the last seconds appears by itself after the edge', async () => {
    await metro.setTime(5 * EPOCH_MS - 2000);
    await button(phone, 'Show my code').click();
    await expect(phone.getByText('your code appears by itself')).toBeVisible();
    await expect(phone.locator('#qr')).toBeHidden();
    await metro.setTime(5 * EPOCH_MS);
    await shownCode(phone);
    await expect(phone.locator('#code-life')).toContainText('next 6 min 0 s');
  });

  await test.step('one that went stale in the queue is refused, and costs no ride', async () => {
    const stale = await shownCode(phone);
    await metro.setTime(6 * EPOCH_MS + 20_000);
    await enterCode(gate, stale);
    await expectVerdict(gate, 'Refuse', 'too old');
    await button(phone, "I didn't ride: make a new code").click();
    await enterCode(gate, await shownCode(phone));
    await expectVerdict(gate, 'Admit', 'good trip');
  });
});

test('a pass from a metro whose keys are gone is refused, and can be replaced', async ({
  metro,
}, testInfo) => {
  const phone = await metro.phone();
  await buyPass(phone);
  const text = await showCode(phone);
  await metro.stop();
  await metro.start({ dir: testInfo.outputPath('new keys') });
  const gate = await metro.open('/gate/north', phone.context());
  await enterCode(gate, text);
  await expectVerdict(gate, 'Refuse', 'not for this service');

  await removePass(phone);
  await buyPass(phone);
  await expect(phone.locator('#next-ride')).toHaveText('Now');
  await enterCode(gate, await showCode(phone));
  await expectVerdict(gate, 'Admit', 'good trip');
});

test('the overview page holds its phone to each gate', async ({ metro }) => {
  const page = await metro.screen('/');
  const [phone, north, south] = ['#phone', '#north', '#south'].map((id) => page.frameLocator(id));
  await buyPass(phone);
  await button(phone, 'Show my code').click();
  await button(page, 'Hold the phone to the north gate').click();
  await expectVerdict(north, 'Admit', 'good trip');
  await button(page, 'Hold the phone to the south gate').click();
  await expectVerdict(south, 'Refuse', USED);
});
