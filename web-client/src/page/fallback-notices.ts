// The notices that a page shows by itself when the wallet's iframe failed to start or has no
// subscription. All other notices come from that frame.

import { ROUTES } from '../../../common/src/http.ts';
import { unlessBlocked } from '../dom.ts';
import type { NoticeView } from '../messages.ts';
import { loadTexts } from '../texts.ts';
import type { StartFailure } from './frame-link.ts';
import { hideNotice, showNotice } from './notice.ts';
import { currentRefusal } from './refusal.ts';
import { reload } from './reload.ts';

const DECLINED_KEY = 'anonpass-declined';

async function startFailureView(failure: StartFailure): Promise<NoticeView> {
  const { phrases, links } = await loadTexts();
  const say = (key: string): string => phrases[`basic.${key}`] as string;
  return {
    text: say(failure),
    choices: [
      failure === 'serviceWorker'
        ? { label: say('bypass'), action: 'bypassServiceWorker' }
        : { label: say('retry'), action: 'retry' },
      ...(links.support ? [{ label: say('support'), href: links.support }] : []),
      { label: say('close'), action: 'close' },
    ],
  };
}

export async function showStartFailure(failure: StartFailure): Promise<void> {
  showNotice(await startFailureView(failure), (action) =>
    action === 'close' ? hideNotice() : reload(action === 'bypassServiceWorker'),
  );
}

/** A member whose browser has forgotten the wallet looks like any stranger, and needs a way back. */
export async function offerMembersLink(): Promise<void> {
  if (document.readyState === 'loading')
    await new Promise((parsed) => document.addEventListener('DOMContentLoaded', parsed));
  const hasLink = document.querySelector(`a[href*="${ROUTES.subscribe}"]`);
  if (hasLink || unlessBlocked(() => sessionStorage.getItem(DECLINED_KEY))) return;
  const { phrases } = await loadTexts();
  if (!currentRefusal()) return;
  const choices = [
    { label: phrases['basic.memberLink'] as string, href: ROUTES.subscribe },
    { label: phrases['basic.close'] as string },
  ];
  showNotice({ text: phrases['basic.member'] as string, choices }, () => {
    hideNotice();
    unlessBlocked(() => sessionStorage.setItem(DECLINED_KEY, '1'));
  });
}
