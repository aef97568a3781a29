import { chromium } from './chromium/index.ts';
import { firefox } from './firefox/index.ts';

export const adapter = FIREFOX ? firefox : chromium;
