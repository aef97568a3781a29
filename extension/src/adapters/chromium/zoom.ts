// Chromium gives an error page no host's zoom, so the tab must really load something of the site's.

import { ROUTES } from '../../../../common/src/http.ts';
import { HEADER_PRIORITY, type Rule, replaceRules } from '../rules.ts';
import { resetZoom } from '../zoom.ts';
import { bySpareRoute } from './proxy.ts';

const remove = (header: string) => ({ header, operation: 'remove' as const });
const set = (header: string, value: string) => ({ header, operation: 'set' as const, value });

/** Past the rules that hold the site's pages back, and with no cookie, and shown as inert text. */
function rulesFor(tabId: number): Rule[] {
  const condition: Rule['condition'] = { tabIds: [tabId], resourceTypes: ['main_frame'] };
  const action: Rule['action'] = {
    type: 'modifyHeaders',
    requestHeaders: [remove('cookie')],
    responseHeaders: [
      ...['set-cookie', 'content-disposition', 'location', 'refresh'].map(remove),
      set('content-type', 'text/plain'),
      set('content-security-policy', "sandbox; default-src 'none'"),
    ],
  };
  return [
    { priority: HEADER_PRIORITY - 1, action: { type: 'allow' }, condition },
    { priority: HEADER_PRIORITY, action, condition },
  ];
}

export async function resetZoomOf(origin: string): Promise<void> {
  await bySpareRoute(origin, () =>
    resetZoom(origin, async (tabId) => {
      await replaceRules('session', 'zoom', rulesFor(tabId));
      return origin + ROUTES.directory;
    }),
  );
  await replaceRules('session', 'zoom', []);
}
