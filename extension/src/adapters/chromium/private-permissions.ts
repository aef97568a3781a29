// A private window inherits what a site was refused in an ordinary one, and a page can read that.

import { whenChanged } from '../tasks.ts';

/** All that an extension may set. */
const KINDS = ['camera', 'clipboard', 'location', 'microphone', 'notifications'] as const;

/** Give no origins while there is no private window: the settings go with the last one. */
export const askAfreshAt = /* @__PURE__ */ whenChanged(async (origins: readonly string[]) => {
  const scope = 'incognito_session_only';
  const settings = origins.flatMap((origin) =>
    // The API is there only once its optional permission is.
    KINDS.map((kind) =>
      chrome.contentSettings?.[kind].set({ primaryPattern: `${origin}/*`, setting: 'ask', scope }),
    ),
  );
  // The last private window may have closed meanwhile.
  await Promise.allSettled(settings);
});
