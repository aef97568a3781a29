import type { Verdict } from '../../../src/transit/verdict.ts';
import { element, setShown, setText } from '../shared/dom.ts';
import { pause } from '../shared/pause.ts';
import { look } from './qr-reader.ts';

const PAUSE_MS = 120;
const RETRY_MS = 1000;
/** A phone lingers after its verdict. Its code counts again once it has been away this long. */
const FRAMES_AWAY = 15;

const NOTES = {
  code: 'Code read.',
  blur: 'A code is in view but too blurred to read. Hold it still, and turn the brightness up.',
  nothing: 'No readable code in view. Hold it flat and close to the camera.',
};

type OnCode = (text: string) => Promise<Verdict>;

const video = element<HTMLVideoElement>('#camera');

async function watch(track: MediaStreamTrack, onCode: OnCode): Promise<void> {
  let lastText = '';
  let framesAway = 0;
  while (track.readyState === 'live') {
    const sighting = await look(video, video.videoWidth, video.videoHeight);
    setText('#camera-note', NOTES[sighting.found]);
    framesAway = sighting.found === 'nothing' ? framesAway + 1 : 0;
    if (framesAway >= FRAMES_AWAY) lastText = '';
    if (sighting.found === 'code' && sighting.text !== lastText) {
      const { retry } = await onCode(sighting.text);
      if (retry) await pause(RETRY_MS);
      else lastText = sighting.text;
    }
    await pause(PAUSE_MS);
  }
}

function explain(error: unknown): string {
  if (!isSecureContext) return 'A camera needs HTTPS.';
  const name = error instanceof Error ? error.name : '';
  if (name === 'NotAllowedError') return 'The camera is blocked. Allow it in the site settings.';
  return name === 'NotFoundError' ? 'No camera was found.' : 'The camera failed. Start it again.';
}

export async function runCamera(onCode: OnCode): Promise<void> {
  setShown('#start-camera', false);
  let track: MediaStreamTrack | undefined;
  try {
    const stream = await navigator.mediaDevices.getUserMedia({
      video: { facingMode: 'environment', width: { ideal: 1280 } },
    });
    [track] = stream.getVideoTracks();
    video.srcObject = stream;
    video.hidden = false;
    await video.play();
    if (track) await watch(track, onCode);
    setText('#camera-note', 'The camera was disconnected. Start it again.');
  } catch (error) {
    setText('#camera-note', `${explain(error)} The other readers still work.`);
  }
  track?.stop();
  video.hidden = true;
  setShown('#start-camera', true);
}
