// Decides when the player proxy starts a new identity: an anonymous session that the site cannot
// link to the one before. A change can make the player wait for the old session to run out, so it
// is made while the player is idle if possible.

import type { SiteClient } from '../../../client/src/site-client.ts';
import { ListParts } from './list-parts.ts';
import { PLAYLIST_NAME, PLAYLIST_TYPE } from './lists.ts';

/**
 * How long one identity lasts. A `visit` ends when the player is idle, so the player never waits.
 */
export type IdentityScope = 'visit' | 'playlist' | 'song';

const MEDIA_TYPE = /^(?:audio|video)\/|^application\/ogg/i;

/**
 * A player buffers a song and then falls silent. A playlist's identity has to outlast that, while
 * a song's should end in time for the next one to start with no wait.
 */
const IDLE_MS: Record<IdentityScope, number> = { visit: 600_000, playlist: 600_000, song: 3000 };

export class IdentityPolicy {
  /** The song or playlist that the present identity is for. */
  private playing?: string;
  /** The addresses that belong to what is playing, such as its segments. */
  private readonly parts = new ListParts();
  private openRequests = 0;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    private readonly scope: IdentityScope,
    private readonly client: Pick<SiteClient, 'changeIdentity' | 'leave'>,
  ) {}

  /**
   * Ends the identity if the request may be for another song or playlist than the one playing. In
   * `song` scope that is any address outside what is playing. In `playlist` scope it must also be
   * named like a playlist. A `visit` never ends here.
   */
  onRequest(url: URL): void {
    const { pathname, search } = url;
    clearTimeout(this.idleTimer);
    this.openRequests++;
    if (this.scope === 'visit' || this.parts.has(url)) return;
    const mayStartAnother = this.scope === 'song' || PLAYLIST_NAME.test(pathname);
    if (mayStartAnother && this.playing !== undefined && this.playing !== pathname + search)
      this.endIdentity();
  }

  /** Notes what is playing, and the addresses in its playlist, which share its identity. */
  onResponse(url: URL, contentType: string, list = ''): void {
    if (this.scope === 'visit') return;
    // An HLS playlist lists the segments of one recording, so it counts as a song too.
    const isHls = /^#EXT-X-/m.test(list);
    const isPlaylist = PLAYLIST_NAME.test(url.pathname) || PLAYLIST_TYPE.test(contentType);
    const isSong = isHls || (!isPlaylist && MEDIA_TYPE.test(contentType));
    const isWhatScopeNames = this.scope === 'song' ? isSong : isPlaylist || isHls;
    if (!isWhatScopeNames) return;
    if (!this.parts.has(url)) this.playing = url.pathname + url.search;
    this.parts.add(list, url);
  }

  /** Takes further lines of a long playlist, whose start was given to `onResponse`. */
  onListLines(url: URL, lines: string): void {
    if (this.parts.has(url) || this.playing === url.pathname + url.search)
      this.parts.add(lines, url);
  }

  /** The target of a part's redirect belongs to what is playing too. */
  onRedirect(url: URL, location: string): void {
    if (this.parts.has(url)) this.parts.add(location, url);
  }

  onRequestEnd(): void {
    if (--this.openRequests > 0) return;
    // An HLS player pauses between any two segments, so a song with parts gets the long timeout.
    const idle = IDLE_MS[this.parts.isEmpty ? this.scope : 'playlist'];
    this.idleTimer = setTimeout(() => this.endIdentity(), idle).unref();
  }

  private endIdentity(): void {
    this.playing = undefined;
    this.parts.clear();
    // A failure to write the wallet is ignored here, because the next request reports it.
    if (this.scope === 'visit') this.client.leave().catch(() => {});
    else this.client.changeIdentity();
  }
}
