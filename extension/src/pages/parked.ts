// Keeps the address of a page that an earlier identity had open, or asked for.

import { pageOf } from '../addresses.ts';
import { call, ownTabId } from '../ui/background.ts';
import { button } from '../ui/controls.ts';
import { h, showStep, startPage, t } from '../ui/dom.ts';

const url = pageOf(location.href)?.url ?? '';

async function open(): Promise<void> {
  const tabId = await ownTabId();
  await call('visit', url, tabId);
  if (history.length > 1) history.back();
  else await chrome.tabs.remove(tabId);
}

// The path comes first, since that is all that a narrow tab shows.
const { host = '', pathname = '', search = '' } = URL.parse(url) ?? {};
showStep(
  startPage(t('parkedTab', pathname + search, host)),
  t('parkedTitle'),
  h('p', { className: 'lead' }, t('parkedLead')),
  h('p', {}, h('code', { className: 'address' }, url)),
  button(t('openAgain'), open, { primary: true }),
  h('p', { className: 'hint' }, t('parkedHint')),
);
