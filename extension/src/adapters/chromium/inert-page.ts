// Chromium gives an error page neither a host's zoom nor its storage, so a tab that is to clear
// them must really load something of the site's.

import { ROUTES } from '../../../../common/src/http.ts';
import { inOwnTab } from '../own-tabs.ts';
import { HEADER_PRIORITY, type Rule, replaceRules } from '../rules.ts';
import { createQueue } from '../tasks.ts';
import { withOneTimeRoute } from './proxy.ts';

const inertTabs = new Set<number>();
const serially = /* @__PURE__ */ createQueue();

const remove = (header: string) => ({ header, operation: 'remove' as const });
const set = (header: string, value: string) => ({ header, operation: 'set' as const, value });

/** Lets the tab bypass the site's barriers, sends no cookie, and shows the reply as plain text. */
function rulesFor(tabId: number): Rule[] {
  const condition: Rule['condition'] = { tabIds: [tabId], resourceTypes: ['main_frame'] };
  const action: Rule['action'] = {
    type: 'modifyHeaders',
    requestHeaders: [remove('cookie')],
    responseHeaders: [
      ...['set-cookie', 'content-disposition', 'location', 'refresh', 'link'].map(remove),
      set('content-type', 'text/plain'),
      set('content-security-policy', "default-src 'none'"),
      set('x-content-type-options', 'nosniff'),
    ],
  };
  return [
    { priority: HEADER_PRIORITY - 1, action: { type: 'allow' }, condition },
    { priority: HEADER_PRIORITY, action, condition },
  ];
}

const applyRules = () =>
  serially(() => replaceRules('session', 'inert', [...inertTabs].flatMap(rulesFor)));

/** Runs `work` in a background tab that shows a file of this origin as plain text. */
export async function inInertPage(origin: string, work: (tabId: number) => Promise<unknown>) {
  let openedTabId = -1;
  const prepare = async (tabId: number) => {
    openedTabId = tabId;
    inertTabs.add(tabId);
    await applyRules();
    return origin + ROUTES.directory;
  };
  await withOneTimeRoute(origin, () => inOwnTab(prepare, work));
  inertTabs.delete(openedTabId);
  await applyRules();
}
