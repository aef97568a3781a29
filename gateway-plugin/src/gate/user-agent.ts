// The six User-Agent values that a site sees of anonymous readers: three engines, mobile or not.

const CHROME = 'AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0';
const SAFARI = 'AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6';

export const USER_AGENTS = {
  blink: [
    `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${CHROME} Safari/537.36`,
    `Mozilla/5.0 (Linux; Android 10; K) ${CHROME} Mobile Safari/537.36`,
  ],
  gecko: [
    'Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0',
    'Mozilla/5.0 (Android 10; Mobile; rv:140.0) Gecko/140.0 Firefox/140.0',
  ],
  webkit: [
    `Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) ${SAFARI} Safari/605.1.15`,
    `Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) ${SAFARI} Mobile/15E148 Safari/604.1`,
  ],
} as const;

/**
 * Picks the standard value nearest to the one sent, so that a rare browser version can't link a
 * reader's visits. Programs other than browsers count as Chrome.
 */
export function commonUserAgent(sent: string): string {
  let engine: keyof typeof USER_AGENTS = 'blink';
  if (sent.includes('Firefox/')) engine = 'gecko';
  else if (sent.includes('AppleWebKit/') && !sent.includes('Chrome/')) engine = 'webkit';
  return USER_AGENTS[engine][sent.includes('Mobi') ? 1 : 0];
}
