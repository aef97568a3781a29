// Query parameters with which mail and advertising services tell a site who followed a link.

import { percentDecode } from '../../../common/src/paths/readings.ts';

const RECIPIENT_IDS = new Set([
  ...['mc_eid', 'ck_subscriber_id', 'ml_subscriber', 'ml_subscriber_hash', '_bhlid', 'vgo_ee'],
  ...['_hsenc', '__hsfp', '__hssc', '__hstc', 'hsctatracking', 'mkt_tok', '_kx', '_ke', '__s'],
  ...['vero_id', 'vero_conv', 'oly_enc_id', 'oly_anon_id', 'sfmc_id', 'sfmc_sub', 'et_rid'],
  ...['elq', 'elqcontactid', 'dm_i', 'sc_uid', 'omnisendcontactid', 'bsft_uid', 'bsft_clkid'],
  ...['fbclid', 'gclid', 'dclid', 'gbraid', 'wbraid', 'msclkid', 'twclid', 'ttclid', 'yclid'],
  ...['igshid', 'li_fat_id', '_gl', '_ga'],
]);

/** Mail programs sometimes percent-encode a parameter's name, or leave a link's `&amp;` undecoded. */
export const isRecipientId = (name: string): boolean =>
  RECIPIENT_IDS.has(percentDecode(name).toLowerCase().replace(/^amp;/, ''));

/**
 * Removes the parameters that would identify an anonymous reader. The others stay byte for byte.
 */
export function withoutRecipientIds(url: string): string {
  const start = url.indexOf('?');
  if (start < 0) return url;
  const all = url.slice(start + 1).split('&');
  const kept = all.filter((each) => !isRecipientId(each.replace(/=.*/s, '')));
  if (kept.length === all.length) return url;
  return url.slice(0, start) + (kept.length > 0 ? `?${kept.join('&')}` : '');
}
