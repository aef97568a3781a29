// Chromium gives an error page no host's zoom, so the tab must really load something of the site's.

import { ROUTES } from '../../../../common/src/http.ts';
import { HEADER_PRIORITY, type Rule, replaceRules } from '../rules.ts';
import { resetZoom } from '../zoom.ts';
import { bySpareRoute } from './proxy.ts';

const remove = (header: string) => ({ header, operation: 'remove' as const });

/** Past the rules that hold the site's pages back, and with no cookie either way. */
function rulesFor(tabId: number): Rule[] {
  const condition: Rule['condition'] = { tabIds: [tabId], resourceTypes: ['main_frame'] };
  const action: Rule['action'] = {
    type: 'modifyHeaders',
    requestHeaders: [remove('cookie')],
    responseHeaders: [remove('set-cookie'), remove('content-disposition'), remove('location')],
  };
  return [
    { priority: HEADER_PRIORITY - 1, action: { type: 'allow' }, condition },
    { priority: HEADER_PRIORITY, action, condition },
  ];
}

/** Viewed as source, the reply runs no script and loads nothing more. */
export async function resetZoomOf(origin: string): Promise<void> {
  await bySpareRoute(origin, () =>
    resetZoom(origin, async (tabId) => {
      await replaceRules('session', 'zoom', rulesFor(tabId));
      return `view-source:${origin}${ROUTES.directory}`;
    }),
  );
  await replaceRules('session', 'zoom', []);
}
