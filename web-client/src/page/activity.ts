// What the reader is doing on the page.

/** A player that this script can't reach shows only in the media session, which has no event. */
const POLL_MS = 10_000;

const edited = new Set<HTMLElement>();
let touchedAt = Date.now();

export const isPlaying = (): boolean =>
  [...document.querySelectorAll<HTMLMediaElement>('audio, video')].some(
    ({ paused, error }) => !paused && !error,
  ) || navigator.mediaSession?.playbackState === 'playing';

export const hasTypedText = (): boolean =>
  [...edited].some(
    (field) => field.isConnected && ((field as HTMLInputElement).value ?? field.textContent),
  );

/** When the reader last opened, touched or scrolled the page, or switched to or from it. */
export const lastTouch = (): number => touchedAt;

/**
 * Calls `onChange` when typing, playback or the page's visibility may have changed.
 */
export function watchReader(onChange: () => void): void {
  const on = (types: string, listener: (event: Event) => void): void => {
    for (const type of types.split(' '))
      addEventListener(type, listener, { capture: true, passive: true });
  };
  on('pointerdown keydown wheel scroll visibilitychange pageshow', () => (touchedAt = Date.now()));
  on('input', (event) => {
    const field = event.composedPath()[0] as HTMLInputElement;
    const holdsNoText = /^(?:checkbox|radio|range|color|select)/.test(field.type ?? '');
    if (!holdsNoText) edited.add(field);
  });
  on('input visibilitychange pageshow play pause emptied', onChange);
  setInterval(onChange, POLL_MS);
}
