// Functions that run inside a site's page. They are sent as text, so they can use no import,
// and they are given nothing that the page does not know already.

import { ignoreIfClosed } from './tasks.ts';

interface InjectionOptions<Args> {
  readonly args?: Args;
  /** `MAIN` runs the function among the page's own scripts, which can observe it. */
  readonly world?: 'ISOLATED' | 'MAIN';
}

/** Gives undefined if the tab has closed, or shows a page where no script of ours may run. */
export async function runInPage<Args extends unknown[], Result>(
  tabId: number,
  func: (...args: Args) => Result,
  { args = [] as unknown[] as Args, world = 'ISOLATED' }: InjectionOptions<Args> = {},
): Promise<Awaited<Result> | undefined> {
  const injection = { target: { tabId }, func, args, world, injectImmediately: true };
  const results = await ignoreIfClosed(chrome.scripting.executeScript(injection));
  return results?.[0]?.result as Awaited<Result> | undefined;
}

/** Whether a link has just opened this page in a tab of its own. */
export function isJustOpened(): boolean {
  const maxAgeMs = 60_000;
  const [load] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const untouched = !navigator.userActivation.hasBeenActive;
  return (
    load?.type === 'navigate' && history.length === 1 && untouched && performance.now() < maxAgeMs
  );
}

/** Whether the page is new and untouched, and came from the network. */
export function isUnused(): boolean {
  const maxAgeMs = 60_000;
  const [load] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const isNew = load?.type !== 'back_forward' && performance.now() < maxAgeMs;
  return isNew && !navigator.userActivation.hasBeenActive && !navigator.serviceWorker?.controller;
}

/** Chromium's wipe empties a storage bucket but leaves its name, which could hold a tracking id. */
export async function deleteBuckets(): Promise<void> {
  const { storageBuckets } = navigator;
  for (const name of (await storageBuckets?.keys()) ?? []) await storageBuckets?.delete(name);
}

/**
 * Removes the page's frames and listeners, so that none runs as the tab closes. A page that would
 * ask "Leave site?" is left alone, so that the person still gets the question.
 */
export function emptyPage(): void {
  const leaving = document.createEvent('BeforeUnloadEvent');
  leaving.initEvent('beforeunload', false, true);
  if (dispatchEvent(leaving) && !leaving.returnValue) document.open();
}

/** Deletes the 401 replies that the site's service worker would still serve after a login. */
export async function dropCachedRefusals(): Promise<void> {
  for (const name of await caches.keys()) {
    const cache = await caches.open(name);
    for (const request of await cache.keys()) {
      if ((await cache.match(request))?.status === 401) await cache.delete(request);
    }
  }
}

/** The open page keeps its service worker, but the worker won't handle the next page. */
export async function unregisterWorkers(): Promise<void> {
  for (const each of await navigator.serviceWorker.getRegistrations()) await each.unregister();
}

/** Loads again the images and players that were refused or have failed. Returns how many. */
export function retryElements(refusedUrls: string[]): number {
  const refused = (url: string) => refusedUrls.includes(url.split('#')[0] as string);
  const images = [...document.images].filter(
    (image) => refused(image.currentSrc || image.src) || (image.complete && !image.naturalWidth),
  );
  for (const image of images) {
    const attribute = image.hasAttribute('src') ? 'src' : 'srcset';
    // Setting the attribute, even to the same value, makes the browser fetch the image again.
    image.setAttribute(attribute, image.getAttribute(attribute) ?? '');
  }
  const players = [...document.querySelectorAll<HTMLMediaElement>('audio, video')].filter(
    (player) =>
      refused(player.currentSrc) ||
      player.error ||
      player.networkState === player.NETWORK_NO_SOURCE,
  );
  for (const player of players) {
    const { paused, currentTime, preload, error } = player;
    // Chromium pauses a player that fails. One that preloads nothing can fail only after Play.
    const wasPlaying = !paused || (error && preload === 'none');
    player.load();
    player.currentTime = currentTime;
    if (wasPlaying) player.play().catch(() => undefined);
  }
  return images.length + players.length;
}
