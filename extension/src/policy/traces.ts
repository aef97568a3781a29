// Records the origins at which a site's pages may have stored data. Chromium wipes by origin, so it
// must be told each one. An embed is any origin that the pages loaded from.

import { isOnDomains } from '../domains.ts';
import type { PolicyContext } from './context.ts';
import { isStrict } from './state.ts';

/** Applies to the site's own hosts and to others separately, so neither crowds out the other. */
export const MAX_EMBEDS = 2000;

/** Adds origins to the list for the next wipe, and flags the identity if the list overflows. */
export function recordEmbeds(
  { site, browserState }: PolicyContext,
  origins: readonly string[],
): void {
  const { identity } = site;
  const all = [...new Set([...identity.embeds, ...origins])];
  const isOwn = (origin: string) => isOnDomains(site.origins, origin);
  const [own, others] = [all.filter(isOwn), all.filter((origin) => !isOwn(origin))];
  identity.embeds = [...own.slice(0, MAX_EMBEDS), ...others.slice(0, MAX_EMBEDS)];
  // A container or a private window is discarded whole, so there the limit loses nothing.
  if (browserState.hasContainers || isStrict(site)) return;
  if (own.length > MAX_EMBEDS) identity.outgrewWipe = true;
  if (others.length > MAX_EMBEDS) identity.tooManyEmbeds = true;
}

/**
 * Adds origins that have storage buckets, which a wipe needs an extra step to remove. Only the
 * first `MAX_EMBEDS` are kept.
 */
export function recordBuckets(
  { site: { identity } }: PolicyContext,
  origins: readonly string[],
): void {
  identity.bucketsAt = [...new Set([...(identity.bucketsAt ?? []), ...origins])].slice(
    0,
    MAX_EMBEDS,
  );
}
