// The choice of a site's protection level, and the panels for what can block a new identity until
// the person acts: no access to private windows, open private tabs, or typed text (drafts).

import { LEVELS, type Level, type SiteView } from '../model.ts';
import { call } from './background.ts';
import { button, savedField, select } from './controls.ts';
import { type Child, h, t } from './dom.ts';

export function levelField({ serviceId, level }: SiteView, tabId?: number): HTMLElement {
  const options = LEVELS.map((each): [string, string] => [each, t(`level_${each}`)]);
  const control = select(`level-${serviceId}`, options, level);
  const save = () => call('setLevel', serviceId, control.value as Level, tabId);
  return savedField(t('level'), control, save, t(`levelHint_${level}`));
}

/** Explains how to allow private windows. Firefox lets no extension open that settings page. */
function privateAccessSteps({ serviceId }: SiteView): Child[] {
  const details = () => chrome.tabs.create({ url: `chrome://extensions/?id=${chrome.runtime.id}` });
  return [
    h('p', {}, t('privateAccessLead')),
    h('p', {}, t(FIREFOX ? 'privateAccessFirefox' : 'privateAccessChromium')),
    h(
      'div',
      { className: 'row' },
      !FIREFOX && button(t('openDetails'), details, { primary: true }),
      button(t('useEveryday'), () => call('setLevel', serviceId, 'everyday')),
    ),
  ];
}

function closeSteps({ serviceId, otherPrivateTabs }: SiteView): Child[] {
  const close = () => call('closePrivateTabs', serviceId);
  return [
    h('p', {}, t('privateTabsLead')),
    button(t('closePrivateTabs', { count: otherPrivateTabs }), close, { primary: true }),
  ];
}

function draftSteps({ serviceId }: SiteView, afterKeeping?: () => unknown): Child[] {
  const answer = (discard: boolean) => call('answerDrafts', serviceId, discard);
  const keep = () => answer(false).then(afterKeeping);
  return [
    h('p', {}, t('draftsLead')),
    h(
      'div',
      { className: 'row' },
      button(t('keepDrafts'), keep, { primary: true }),
      button(t('discardDrafts'), () => answer(true)),
    ),
  ];
}

const STEPS = { private_access: privateAccessSteps, private_tabs: closeSteps, drafts: draftSteps };

export function obstaclePanel(
  site: SiteView,
  heading: 'h1' | 'strong',
  onKeep?: () => unknown,
): Child[] {
  const { obstacle } = site;
  if (!obstacle) return [];
  return [h(heading, {}, t(`obstacle_${obstacle}`)), ...STEPS[obstacle](site, onKeep)];
}
