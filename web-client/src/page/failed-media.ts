// Images and players that asked before there was a session, as on a visit's first page or after a
// sleep, are given one more try.

import type { Intent, Shown } from '../messages.ts';

type MediaElement = HTMLImageElement | HTMLMediaElement;

/** The address at which each element was last retried, so that it is tried only once. */
const retried = new WeakMap<MediaElement, string>();
const probes = new Map<string, Promise<boolean>>();
const wantsToPlay = new WeakSet<EventTarget>();

const addressOf = (element: MediaElement): string =>
  element.currentSrc || element.src || (element.querySelector('source')?.src ?? '');

function hasFailed(element: MediaElement): boolean {
  return element instanceof HTMLImageElement
    ? element.complete && element.naturalWidth === 0
    : element.error !== null || element.networkState === element.NETWORK_NO_SOURCE;
}

function loadAgain(element: MediaElement): void {
  if (element instanceof HTMLImageElement) {
    const attribute = element.hasAttribute('src') ? 'src' : 'srcset';
    element.setAttribute(attribute, element.getAttribute(attribute) ?? '');
    return;
  }
  const { currentTime } = element;
  const play = wantsToPlay.has(element);
  element.load();
  element.currentTime = currentTime;
  // The browser may want a new tap, for which the player has its own button.
  if (play) element.play().catch(() => {});
}

const failedElements = (): MediaElement[] =>
  [...document.querySelectorAll<MediaElement>('img, audio, video')].filter((element) => {
    const address = addressOf(element);
    return address !== '' && retried.get(element) !== address && hasFailed(element);
  });

/**
 * Whether an image may have failed for lack of a session. One that is simply missing must not start
 * a login, which could stop the session on another device. Other origins can't be probed.
 */
function mayBeRefused(address: string): Promise<boolean> {
  if (!address.startsWith(`${location.origin}/`)) return Promise.resolve(true);
  const probe =
    probes.get(address) ??
    fetch(address, { method: 'HEAD' }).then(
      ({ ok, headers }) => ok || headers.has('www-authenticate'),
      () => true,
    );
  probes.set(address, probe);
  return probe;
}

/** A player that failed to preload has a dead Play button. This brings it back. */
function resetPlayer(element: MediaElement): void {
  if (element instanceof HTMLImageElement || wantsToPlay.has(element)) return;
  if (element.preload === 'none' && !element.autoplay) return;
  Object.assign(element, { preload: 'none', autoplay: false });
  // Setting the attribute resets the player. Chromium's `load()` would fetch again despite `preload`.
  const src = element.getAttribute('src');
  element.setAttribute('src', src ?? '');
  if (src === null) element.removeAttribute('src');
}

/**
 * Asks for a session and reloads the failed elements that it covers. `open` is told the strongest
 * reason for asking (Play was pressed, an image, or only a preload), and may resolve to undefined.
 */
export async function retryFailedMedia(
  open: (intent: Intent, origins: string[]) => Promise<Shown | undefined>,
): Promise<void> {
  const failed: MediaElement[] = [];
  for (const element of failedElements()) {
    if (!(element instanceof HTMLImageElement) || (await mayBeRefused(addressOf(element))))
      failed.push(element);
  }
  const originsOf = (elements: MediaElement[]): string[] =>
    elements.map((element) => addressOf(element).split('/', 3).join('/'));
  const playRequested = failed.filter((element) => wantsToPlay.has(element));
  const images = failed.filter((element) => element instanceof HTMLImageElement);
  if (failed.length === 0) return;
  const session = await (playRequested.length > 0
    ? open('play', originsOf(playRequested))
    : images.length > 0
      ? open('image', originsOf(images))
      : open('unasked', originsOf(failed)));
  for (const element of failedElements()) {
    const address = addressOf(element);
    if (session?.origins.some((origin) => address.startsWith(`${origin}/`))) {
      retried.set(element, address);
      loadAgain(element);
    } else resetPlayer(element);
  }
}

export function watchMedia(onFailure: () => void): void {
  const on = (type: string, listener: (target: MediaElement) => void): void =>
    document.addEventListener(type, ({ target }) => listener(target as MediaElement), {
      capture: true,
    });
  on('error', onFailure);
  addEventListener('online', onFailure);
  on('play', (player) => wantsToPlay.add(player));
  on('pause', (player) => hasFailed(player) || wantsToPlay.delete(player));
  on('playing', (player) => retried.delete(player));
}
