// What a publisher is told at start when the site's scripts could read readers' wallets.

import type { Service } from '../../../common/src/directory.ts';
import type { Logger } from '../../../common/src/node/logger.ts';

const LOOPBACK = /^(?:127\.[\d.]+|\[::1\]|(?:.+\.)?localhost)$/;

/**
 * Warns if the in-page wallet has no origin of its own, or if the gate learns that origin only from
 * a fetched directory. `configured` is the wallet's origin as the gate knew it at start.
 */
export function warnOfWalletOrigin(
  { inPage, origins }: Service,
  configured: string | undefined,
  logger: Logger,
): void {
  if (!inPage) return;
  if (inPage.origin) {
    if (inPage.origin === configured) return;
    logger.warn(
      `Set walletOrigin to ${inPage.origin}. Until a directory arrives, your pages could be served there and read wallets.`,
    );
    return;
  }
  const host = origins.map((each) => new URL(each).hostname).find((each) => !LOOPBACK.test(each));
  if (host === undefined) return;
  const suggested = `https://wallet.${host.replace(/^www\./, '')}`;
  logger.warn(
    `The in-page wallet shares your site's origin, so any script there, such as an advertisement, can read it. Today's wallets go on working. To move, point a host at this server and set "inPage": { "origin": "${suggested}" } in the service's config. Read "The wallet's origin" in docs/publishers/in-page.md first, as wallets do not move by themselves.`,
  );
}
