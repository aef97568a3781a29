// Handles messages from the content script. A message can affect only the tab that sent it.

import { type Scope, scopePatterns, withoutFragment } from '../addresses.ts';
import type { PageAnswer, PageMessage } from '../content/messages.ts';
import { translatorFor } from '../messages/index.ts';
import type { Site } from '../policy/state.ts';
import { LANGUAGES } from '../uniform-values.ts';
import { isOwnTab } from './own-tabs.ts';
import { skipIfUnchanged } from './tasks.ts';
import type { Policy } from './types.ts';

const SCRIPT_ID = 'site';
const TOP_FRAME_ID = 0;
const SCROLL_POSITIONS_KEPT = 20;

type ScrollPositions = [url: string, scrollY: number][];

const scrollKey = (tabId: number) => `places ${tabId}`;

/** Registers the content script for exactly these domains and origins. */
export const registerContentScript = skipIfUnchanged(async (scope: Scope) => {
  const matches = scopePatterns(scope);
  const ids = [SCRIPT_ID];
  const present = (await chrome.scripting.getRegisteredContentScripts({ ids })).length > 0;
  const script = { id: SCRIPT_ID, js: ['content.js'], matches, allFrames: true };
  if (matches.length === 0) {
    if (present) await chrome.scripting.unregisterContentScripts({ ids });
  } else if (present) await chrome.scripting.updateContentScripts([script]);
  else await chrome.scripting.registerContentScripts([{ ...script, runAt: 'document_start' }]);
});

async function scrollPositionsOf(tabId: number): Promise<ScrollPositions> {
  const key = scrollKey(tabId);
  return (await chrome.storage.session.get<Record<string, ScrollPositions>>(key))[key] ?? [];
}

/** Chromium forgets a page's scroll position if the extension delays going Back to that page. */
async function saveScrollPosition(tabId: number, url: string, scrollY: number): Promise<void> {
  const others = (await scrollPositionsOf(tabId)).filter(([each]) => each !== url);
  const positions = [...others, [url, scrollY]].slice(-SCROLL_POSITIONS_KEPT);
  await chrome.storage.session.set({ [scrollKey(tabId)]: positions });
}

/** The warning to show before the person gives their name, if this tab is in an anonymous visit. */
function nameWarningFor(policy: Policy, site: Site, isPrivateTab: boolean): PageAnswer | undefined {
  const isAnonymous = !site.usingAccount && (site.level === 'strict') === isPrivateTab;
  if (!isAnonymous) return undefined;
  // The page can read the warning, and with it the language that the uniform browser hides.
  const t = translatorFor(policy.state().settings.uniformBrowser ? LANGUAGES : navigator.languages);
  return { warning: { text: t('nameWarning'), dismiss: t('dismiss') } };
}

/**
 * Tells the policy of a page that has appeared. After Back, answers with any saved scroll position.
 */
async function handlePageShown(
  policy: Policy,
  { serviceId, tabId, url }: { serviceId: string; tabId: number; url: string },
  { back, refusedByWorker }: Extract<PageMessage, { page: 'shown' }>,
): Promise<PageAnswer> {
  // The browser reports no reply for a page that a service worker answered, so this makes one up.
  if (refusedByWorker) {
    const challenge = { serviceId, plans: [], attributes: [] };
    const reply = { tabId, url, method: 'GET', status: 401, challenge };
    void policy.dispatch({ type: 'pageAnswered', serviceId, ...reply });
  }
  void policy.dispatch({ type: 'pageShown', serviceId, tabId, url, back });
  const positions = back ? await scrollPositionsOf(tabId) : [];
  return { scrollY: positions.find(([each]) => each === url)?.[1] };
}

async function handlePageMessage(
  policy: Policy,
  message: PageMessage,
  { tab, url: pageUrl, frameId }: chrome.runtime.MessageSender,
): Promise<PageAnswer | undefined> {
  await policy.ready;
  const site = policy.siteAt(pageUrl);
  if (!site || !tab?.id || !pageUrl || isOwnTab(tab.id)) return undefined;
  const { serviceId } = site;
  const tabId = tab.id;
  if (message.page === 'ask') return nameWarningFor(policy, site, tab.incognito);
  if (message.page === 'input') {
    await policy.dispatch({ type: 'input', serviceId, tabId, input: message.input });
  } else if (message.page === 'buckets') {
    // A private window's storage buckets end with it, and need no wipe.
    const { origin } = new URL(pageUrl);
    if (!tab.incognito) await policy.dispatch({ type: 'buckets', serviceId, origin });
  } else if (frameId === TOP_FRAME_ID) {
    // In a single-page app `pageUrl` is out of date, so prefer the address that the script reports.
    const url = withoutFragment(policy.siteAt(message.url) === site ? message.url : pageUrl);
    if (message.page !== 'scrolled')
      return handlePageShown(policy, { serviceId, tabId, url }, message);
    await saveScrollPosition(tabId, url, message.scrollY);
  }
  return undefined;
}

export function listenToPages(policy: Policy): void {
  chrome.tabs.onRemoved.addListener((tabId) => chrome.storage.session.remove(scrollKey(tabId)));
  chrome.runtime.onMessage.addListener((message: PageMessage, sender, respond) => {
    if (!message?.page || sender.documentLifecycle === 'prerender') return false;
    void handlePageMessage(policy, message, sender).then(respond);
    return true;
  });
}
