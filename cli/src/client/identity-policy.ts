// When the player proxy becomes someone new.

import type { SiteClient } from './site-client.ts';

/** A visit ends when the player falls idle, and never makes it wait. */
export type IdentityScope = 'visit' | 'playlist' | 'song';

const PLAYLIST_PATH = /\.(?:m3u8?|pls|xspf)$/i;
export const PLAYLIST_TYPE = /mpegurl|scpls|xspf/i;
const MEDIA_TYPE = /^(?:audio|video)\/|^application\/ogg/i;

/**
 * A player buffers a song and then falls silent. A playlist's identity has to outlast that, while
 * a song's should end in time for the next one to start with no wait.
 */
const IDLE_MS: Record<IdentityScope, number> = { visit: 600_000, playlist: 600_000, song: 3000 };

export class IdentityPolicy {
  /** The song or playlist that the present identity is for. */
  private subject?: string;
  private active = 0;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    private readonly scope: IdentityScope,
    private readonly client: Pick<SiteClient, 'changeIdentity' | 'leave'>,
  ) {}

  started({ pathname, search }: URL): void {
    clearTimeout(this.idleTimer);
    this.active++;
    if (this.scope === 'visit') return;
    const couldBeSubject = this.scope === 'song' || PLAYLIST_PATH.test(pathname);
    if (couldBeSubject && this.subject !== undefined && this.subject !== pathname + search)
      this.change();
  }

  answered({ pathname, search }: URL, contentType: string): void {
    const isPlaylist = PLAYLIST_PATH.test(pathname) || PLAYLIST_TYPE.test(contentType);
    const isSong = !isPlaylist && MEDIA_TYPE.test(contentType);
    if (this.scope === 'song' ? isSong : isPlaylist) this.subject = pathname + search;
  }

  finished(): void {
    if (--this.active > 0) return;
    this.idleTimer = setTimeout(() => this.change(), IDLE_MS[this.scope]).unref();
  }

  private change(): void {
    this.subject = undefined;
    // The next request reports a wallet that cannot be written.
    if (this.scope === 'visit') this.client.leave().catch(() => {});
    else this.client.changeIdentity();
  }
}
