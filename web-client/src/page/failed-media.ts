// Images and players that asked before there was a session, as on a visit's first page or after a
// sleep, are given one more try.

import type { Shown } from '../messages.ts';

type Loader = HTMLImageElement | HTMLMediaElement;

const retried = new WeakMap<Loader, string>();
const wantsToPlay = new WeakSet<EventTarget>();

const addressOf = (element: Loader): string =>
  element.currentSrc || element.src || (element.querySelector('source')?.src ?? '');

function hasFailed(element: Loader): boolean {
  return element instanceof HTMLImageElement
    ? element.complete && element.naturalWidth === 0
    : element.error !== null || element.networkState === element.NETWORK_NO_SOURCE;
}

function loadAgain(element: Loader): void {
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

const failedElements = (): Loader[] =>
  [...document.querySelectorAll<Loader>('img, audio, video')].filter((element) => {
    const address = addressOf(element);
    return address !== '' && retried.get(element) !== address && hasFailed(element);
  });

/** `open` gives nothing if there is no session to be had. */
export async function retryFailedMedia(
  open: (playWasPressed: boolean) => Promise<Shown | undefined>,
): Promise<void> {
  const failed = failedElements();
  if (failed.length === 0) return;
  const shown = await open(failed.some((element) => wantsToPlay.has(element)));
  if (!shown) return;
  for (const element of failedElements()) {
    const address = addressOf(element);
    retried.set(element, address);
    if (shown.origins.some((origin) => address.startsWith(`${origin}/`))) loadAgain(element);
  }
}

export function watchMedia(onFailure: () => void): void {
  const on = (type: string, listener: (target: Loader) => void): void =>
    document.addEventListener(type, ({ target }) => listener(target as Loader), { capture: true });
  on('error', onFailure);
  on('play', (player) => wantsToPlay.add(player));
  on('pause', (player) => hasFailed(player) || wantsToPlay.delete(player));
  on('playing', (player) => retried.delete(player));
}
