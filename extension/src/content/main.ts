// Runs in subscribed sites' pages, out of their scripts' reach. It tells the background that a
// page is there and that a person is using it, and warns before a name is given.

import type { Input, PageAnswer, PageMessage } from './messages.ts';
import { asksForName, hasWarned, warnOfName } from './name-warning.ts';

const REPORT_INTERVAL_MS = 5000;
const BUCKET_POLL_MS = 1000;

const reportedAt = new Map<Input, number>();

/** Ignores a failure, as happens in a page that was open when the extension was updated. */
async function sendToBackground(message: PageMessage): Promise<PageAnswer | undefined> {
  try {
    return await chrome.runtime.sendMessage(message);
  } catch {
    return undefined;
  }
}

function reportInput(input: Input): void {
  if (Date.now() - (reportedAt.get(input) ?? 0) < REPORT_INTERVAL_MS) return;
  reportedAt.set(input, Date.now());
  void sendToBackground({ page: 'input', input });
}

/** Listens for real input only, so that a page's script can't start a login by faking events. */
function onTrustedEvent(
  type: string,
  listener: (target: EventTarget | undefined) => unknown,
): void {
  const options = { capture: true, passive: true };
  addEventListener(type, (event) => event.isTrusted && listener(event.composedPath()[0]), options);
}

/** Tells the background of this page, and restores its scroll position if the answer has one. */
async function reportPageShown(fromBackForwardCache: boolean): Promise<void> {
  const [load] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const viaWorker = Boolean(navigator.serviceWorker?.controller);
  const answer = await sendToBackground({
    page: 'shown',
    url: location.href,
    back: fromBackForwardCache || load?.type === 'back_forward',
    refusedByWorker: !fromBackForwardCache && viaWorker && load?.responseStatus === 401,
  });
  // The page comes back with whatever was typed into it.
  if (fromBackForwardCache && (reportedAt.has('typed') || reportedAt.has('named')))
    void sendToBackground({ page: 'input', input: 'typed' });
  if (!fromBackForwardCache && answer?.scrollY) restoreScroll(answer.scrollY);
}

/** Tries again after loading, as the page may still be too short. Yields to any scroll or click. */
function restoreScroll(top: number): void {
  const scroll = () =>
    scrollY === 0 && !reportedAt.has('touched') && scrollTo({ top, behavior: 'instant' });
  if (document.readyState === 'loading') addEventListener('DOMContentLoaded', scroll);
  else scroll();
  addEventListener('load', () => {
    scroll();
    // Just after `load`, Chromium applies the position that it remembers, which is the top.
    const place = scrollY;
    requestAnimationFrame(() => scrollY === 0 && scrollTo({ top: place, behavior: 'instant' }));
  });
}

/**
 * Polls until the page has made a storage bucket, and reports that. Wiping a bucket takes a request
 * to the site, so the background does it only where one was seen.
 */
async function watchForBuckets(): Promise<void> {
  const names = await navigator.storageBuckets?.keys().catch(() => undefined);
  if (names?.length) await sendToBackground({ page: 'buckets' });
  else if (names) setTimeout(watchForBuckets, BUCKET_POLL_MS);
}

// The in-page client does nothing on a page that has this attribute.
document.documentElement.setAttribute('data-anonpass-extension', '');

onTrustedEvent('pointermove', () => reportInput('seen'));
onTrustedEvent('wheel', () => reportInput('seen'));
onTrustedEvent('pointerdown', () => reportInput('touched'));
onTrustedEvent('keydown', () => reportInput('touched'));
onTrustedEvent('input', (target) => reportInput(asksForName(target) ? 'named' : 'typed'));
// Warn on `input` too, since the browser fills in a saved login without focusing the field.
for (const type of ['focusin', 'input']) {
  onTrustedEvent(type, async (target) => {
    const warning =
      !hasWarned() && asksForName(target) && (await sendToBackground({ page: 'ask' }))?.warning;
    if (warning) warnOfName(warning);
  });
}

void watchForBuckets();

if (window === top) {
  void reportPageShown(false);
  addEventListener('pageshow', ({ persisted }) => persisted && reportPageShown(true));
  if (!FIREFOX) {
    // Report after each scroll, since a message that is sent as the page goes away is lost.
    addEventListener('scrollend', () =>
      sendToBackground({ page: 'scrolled', url: location.href, scrollY }),
    );
  }
}
