import type { Overview } from '../model.ts';
import { readOverview, watchOverview } from '../ui/background.ts';
import { backupSection } from '../ui/backup.ts';
import { fill, h, redrawOnChange, startPage, t } from '../ui/dom.ts';
import { settingsSection } from '../ui/settings.ts';
import { subscriptionCards } from '../ui/subscriptions.ts';

const main = startPage(t('subscriptionsAndSettings'));
const cards = h('div', { className: 'stack' });
const redraw = redrawOnChange(cards, subscriptionCards);
const first = await readOverview();
const settings = settingsSection(first.settings);
const section = (id: 'subscriptions' | 'privacy' | 'backup', ...children: HTMLElement[]) =>
  h('section', { id }, h('h2', {}, t(`section_${id}`)), ...children);

function show(overview: Overview): void {
  // Blank out the fields that change with each session (`resumed`: the site can link this visit to
  // the last; `asked`: the attributes that it wants), or they would redraw a form while the person
  // types in it.
  const sites = overview.sites.map((site) => {
    const session = { status: site.session.status === 'paused' ? 'paused' : 'idle' } as const;
    return {
      ...site,
      session,
      resumed: false,
      closingTabs: false,
      asked: site.failure ? site.asked : [],
      passesEndAt: 0,
    };
  });
  redraw({ ...overview, sites });
  settings.showSaved(overview.settings);
}

show(first);
fill(
  main,
  h('h1', {}, t('subscriptionsAndSettings')),
  section(
    'subscriptions',
    cards,
    h('a', { className: 'button', href: 'subscribe.html' }, t('enterCode')),
  ),
  section('privacy', settings.element),
  section('backup', ...backupSection()),
  h('p', { className: 'hint' }, t('translation')),
);
document.getElementById(location.hash.slice(1))?.scrollIntoView();

void watchOverview(show);
