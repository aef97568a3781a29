// Decides whether the site's cookies must be wiped (cleared) before a login, so that they can't
// link the new session to an account or to an earlier visit.

import type { CookieState } from '../../../common/src/in-page.ts';

/** `ask` means that the cookies may hold a sign-in, which only the reader may give up. */
export type CookieStep = 'ask' | 'wipe' | 'none';

/**
 * `state.marker` means that the browser is already in anonymous mode. `beginsIdentity` is false
 * when the login only continues the present visit, whose own cookies may then stay.
 */
export function cookieStep(state: CookieState, beginsIdentity: boolean): CookieStep {
  if (!state.marker && state.siteCookies) return 'ask';
  return !state.mayLogIn || (state.needsWipe && beginsIdentity) ? 'wipe' : 'none';
}
