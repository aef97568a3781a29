// A private window inherits the permissions that a site was refused in an ordinary one. A page can
// read those, and recognise the browser by them.

import { skipIfUnchanged } from '../tasks.ts';

/** The permissions that Chromium lets an extension reset. */
const KINDS = ['camera', 'clipboard', 'location', 'microphone', 'notifications'] as const;

/**
 * Sets these origins' permissions back to "ask" in private windows. Closing the last private window
 * discards the settings, so pass no origins while none is open: the next call then applies them
 * again.
 */
export const resetPrivatePermissions = /* @__PURE__ */ skipIfUnchanged(
  async (origins: readonly string[]) => {
    const scope = 'incognito_session_only';
    const settings = origins.flatMap((origin) =>
      // The API is there only once its optional permission is.
      KINDS.map((kind) =>
        chrome.contentSettings?.[kind].set({
          primaryPattern: `${origin}/*`,
          setting: 'ask',
          scope,
        }),
      ),
    );
    // The last private window may have closed meanwhile.
    await Promise.allSettled(settings);
  },
);
