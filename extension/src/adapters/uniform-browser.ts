// The "uniform browser" setting: every subscriber sends the same User-Agent and language, and no
// client hints. An extension can't change a worker's `navigator`, so only the headers are promised.

import { domainOf, domainPatterns } from '../domains.ts';
import { ACCEPT_LANGUAGE, USER_AGENT } from '../uniform-values.ts';
import { HEADER_PRIORITY, type Rule, replaceRules } from './rules.ts';
import { skipIfUnchanged } from './tasks.ts';

const UA_HINTS =
  'arch bitness form-factors full-version full-version-list mobile model platform platform-version wow64';
const DEVICE_HINTS = 'device-memory dpr viewport-height viewport-width width';
const PREFERENCE_HINTS = 'color-scheme reduced-motion reduced-transparency';
const CLIENT_HINTS = [
  'sec-ch-ua',
  ...UA_HINTS.split(' ').map((hint) => `sec-ch-ua-${hint}`),
  ...DEVICE_HINTS.split(' ').flatMap((hint) => [hint, `sec-ch-${hint}`]),
  ...PREFERENCE_HINTS.split(' ').map((hint) => `sec-ch-prefers-${hint}`),
  ...['downlink', 'ect', 'rtt', 'save-data'],
];

const action: Rule['action'] = {
  type: 'modifyHeaders',
  requestHeaders: [
    { header: 'user-agent', operation: 'set', value: USER_AGENT },
    { header: 'accept-language', operation: 'set', value: ACCEPT_LANGUAGE },
    ...CLIENT_HINTS.map((header) => ({ header, operation: 'remove' as const })),
  ],
};

const SCRIPT_ID = 'uniform';

/** Matches the extension's own requests, and all requests to or from the origins' domains. */
function conditionsFor(origins: readonly string[]): Rule['condition'][] {
  const domains = [...new Set(origins.map(domainOf))];
  // A rule that names no resource type leaves out pages.
  const resourceTypes = Object.values(chrome.declarativeNetRequest.ResourceType);
  return [
    { initiatorDomains: [location.hostname] },
    ...domains.flatMap((domain) => [
      { requestDomains: [domain], resourceTypes },
      { initiatorDomains: [domain] },
    ]),
  ];
}

/** Installs the header rules and the page script for these origins. `false` removes them. */
export const applyUniformBrowser = skipIfUnchanged(async (origins: readonly string[] | false) => {
  const conditions = origins ? conditionsFor(origins) : [];
  const rules = conditions.map((condition) => ({ priority: HEADER_PRIORITY, action, condition }));
  await replaceRules('dynamic', 'uniform', rules);
  const ids = [SCRIPT_ID];
  const registered = await chrome.scripting.getRegisteredContentScripts({ ids });
  if (registered.length > 0) await chrome.scripting.unregisterContentScripts({ ids });
  if (origins && origins.length > 0) {
    await chrome.scripting.registerContentScripts([
      {
        id: SCRIPT_ID,
        js: ['uniform.js'],
        matches: domainPatterns(origins, ['https', 'http']),
        runAt: 'document_start',
        world: 'MAIN',
        allFrames: true,
        matchOriginAsFallback: true,
      },
    ]);
  }
});
