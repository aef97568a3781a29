// Whether anyone is reading or listening. A forgotten tab must not make one visit of a whole day.

/** Long enough for a player that this cannot see, or a look at another tab. */
const HIDDEN_MS = 5 * 60_000;

const isPlaying = (): boolean =>
  [...document.querySelectorAll<HTMLMediaElement>('audio, video')].some(({ paused }) => !paused) ||
  navigator.mediaSession?.playbackState === 'playing';

/** Reports `true` again at each sign that the device has woken. */
export function watchAttention(report: (active: boolean) => void): void {
  let timer: number | undefined;
  const countDown = (): void => {
    clearTimeout(timer);
    if (document.hidden)
      timer = window.setTimeout(() => (isPlaying() ? countDown() : report(false)), HIDDEN_MS);
  };
  const wake = (): void => {
    if (!document.hidden || isPlaying()) report(true);
    countDown();
  };
  document.addEventListener('visibilitychange', wake);
  document.addEventListener('play', wake, { capture: true });
  for (const type of ['pageshow', 'online']) addEventListener(type, wake);
  countDown();
}
