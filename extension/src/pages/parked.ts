// A placeholder for a site's page that was not loaded, because its address could link the current
// anonymous identity to an earlier one. The person may still choose to open it.

import { parseOwnPage } from '../addresses.ts';
import { call, ownTabId } from '../ui/background.ts';
import { button } from '../ui/controls.ts';
import { h, showStep, startPage, t } from '../ui/dom.ts';

const page = parseOwnPage(location.href);
const url = page?.url ?? '';
const fromOldTab = page?.name === 'parked' && page.fromOldTab;

async function open(): Promise<void> {
  const tabId = await ownTabId();
  await call('visit', url, tabId);
  if (history.length > 1) history.back();
  else await chrome.tabs.remove(tabId);
}

// The path comes first, since that is all that a narrow tab shows.
const { host = '', pathname = '', search = '' } = URL.parse(url) ?? {};
showStep(
  startPage(`${pathname}${search} · ${host}`),
  t(fromOldTab ? 'oldTabTitle' : 'parkedTitle'),
  h('p', { className: 'lead' }, t(fromOldTab ? 'oldTabLead' : 'parkedLead')),
  h('p', {}, h('code', { className: 'address' }, url)),
  button(t(fromOldTab ? 'openLink' : 'openAgain'), open, { primary: true }),
  h('p', { className: 'hint' }, t('parkedHint')),
);
