// Turns notices and faults into the reader's language.

import type { ReaderTexts } from '../../../common/src/branding.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { describeError } from '../../../common/src/i18n/errors.ts';
import { baseLanguage } from '../../../common/src/i18n/language.ts';
import { createTranslator, type Translator } from '../../../common/src/i18n/translator.ts';
import type { en } from '../../../common/src/phrases/en.ts';
import type { Action, NoticeView } from '../messages.ts';
import type { Notice } from '../policy/notice.ts';

type Choice = Notice['choices'][number];

export interface Localizer extends ReaderTexts {
  readonly t: Translator<typeof en>;
}

const LABELS: Partial<Record<Choice, keyof typeof en>> = {
  retry: 'basic.retry',
  bypassServiceWorker: 'basic.bypass',
  manage: 'basic.title',
  support: 'basic.support',
  close: 'basic.close',
};

/** `browserLanguages` give dates their region. */
export function createLocalizer(
  texts: ReaderTexts,
  browserLanguages: readonly string[],
): Localizer {
  const { language, phrases } = texts;
  const regions = browserLanguages.filter((tag) => baseLanguage(tag) === baseLanguage(language));
  const catalogues = { en: phrases as typeof en, [language]: phrases };
  const t = createTranslator<typeof en>(catalogues, { languages: [...regions, language] });
  return { ...texts, t };
}

export function textOf(
  { t }: Localizer,
  { topic, params }: Pick<Notice, 'topic' | 'params'>,
): string {
  if (topic === 'service_worker') return t('basic.serviceWorker');
  // The catalogue failed to load, so only the basic phrases are available.
  if (!t.lookUp('error.other')) return t('basic.notLoaded');
  return t.lookUp(`notice.${topic}`) ?? describeError(t, { code: topic, params });
}

/**
 * Turns a notice's choices into links and buttons. A link with no configured address goes to the
 * site's front page. "Contact support" is left out in that case, unless it is the main choice.
 */
function viewOfChoices({ t, links }: Localizer, choices: Notice['choices']): NoticeView['choices'] {
  const checkout = links.subscribe ?? links.support ?? '/';
  const addresses: Partial<Record<Choice, string>> = {
    manage: ROUTES.subscribe,
    renew: checkout,
    plans: checkout,
    support: links.support ?? '/',
  };
  return choices
    .filter((choice, index) => choice !== 'support' || links.support || index === 0)
    .map((choice) => {
      const label = t.lookUp(LABELS[choice] ?? `choice.${choice}`) ?? t('basic.retry');
      const href = addresses[choice];
      return href ? { label, href } : { label, action: choice as Action };
    });
}

export function viewOf(localizer: Localizer, notice: Notice): NoticeView {
  return {
    text: textOf(localizer, notice),
    until: notice.until,
    choices: viewOfChoices(localizer, [...notice.choices, 'close']),
  };
}
