// The system's browsers: named by CHROMIUM and FIREFOX, or else found on PATH.

import which from 'which';

function find(variable: string, names: string[]): string {
  const found = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  const path = process.env[variable] ?? found;
  if (!path) throw new Error(`Install ${names[0]}, or set ${variable} to its path.`);
  return path;
}

export const CHROMIUM = find('CHROMIUM', ['chromium', 'chromium-browser']);

// This list replaces Playwright's, which turns off the storage partitioning that people have.
const DISABLED_FEATURES = [
  // What Playwright cannot work with, and what would call out to the network
  'AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding',
  'AvoidCorsURLLoaderRestartOnRedirect,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable',
  'AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate',
  // Parts of the browser's own interface that cost seconds to start
  'InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxPopup,WebUIReloadButton',
  'SpareRendererForSitePerProcess',
];
export const CHROMIUM_ARGS = [
  '--disable-audio-output',
  '--disable-gpu',
  `--disable-features=${DISABLED_FEATURES}`,
];

export const findFirefox = () => find('FIREFOX', ['firefox-esr', 'firefox']);
