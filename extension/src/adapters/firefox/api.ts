import type { Browser } from 'webextension-polyfill';

/** The same object as `chrome`, typed with what only Firefox has. */
export const browser = chrome as unknown as Browser;
