import { type CardTray, MAX_SCAN_BYTES, type Verdict } from '../../../src/transit/verdict.ts';
import { fromCodeText } from '../shared/code-text.ts';
import { element, onClick, onSubmit, setText } from '../shared/dom.ts';
import { runCamera } from './camera.ts';
import { judge, showReady } from './display.ts';
import { look } from './qr-reader.ts';
import { cardTray, checkScan, tapCard } from './server-link.ts';

const UNREADABLE = {
  foreign: 'That is not a Meridian Metro code.',
  damaged: 'The code was misread. Scan it again.',
  blur: 'The code is too blurred to read. Try a sharper picture.',
  nothing: 'No readable code is in that picture. Try a sharper one.',
  notPicture: 'That file is not a picture.',
};

const HOLDER_NOTES = {
  simulator: 'These cards run the Java Card applet in a simulator.',
  software: 'Java or the card simulator is missing, so a software holder stands in for each card.',
};

const keys = element<HTMLInputElement>('#keys');
const picture = element<HTMLInputElement>('#picture');

const refuse = (why: keyof typeof UNREADABLE): Verdict => ({
  admit: false,
  reason: UNREADABLE[why],
});

function checkText(text: string): Promise<Verdict> | Verdict {
  const scan = fromCodeText(text);
  if (typeof scan === 'string') return refuse(scan);
  return scan.length > MAX_SCAN_BYTES ? refuse('damaged') : checkScan(scan);
}

async function checkPicture(file: File): Promise<Verdict> {
  const image = await createImageBitmap(file).catch(() => undefined);
  if (!image) return refuse('notPicture');
  const sighting = await look(image, image.width, image.height);
  return sighting.found === 'code' ? checkText(sighting.text) : refuse(sighting.found);
}

function cardButton({ id, label }: CardTray['cards'][number]): HTMLButtonElement {
  const button = document.createElement('button');
  button.textContent = label;
  button.addEventListener('click', () => judge(() => tapCard(id)));
  return button;
}

const startCamera = (): Promise<void> => runCamera((text) => judge(() => checkText(text)));

setText('#gate-name', `${location.pathname.split('/').at(-1)} gate`);
showReady();

// A hand scanner is a keyboard, and types wherever the focus is. Space still presses buttons.
document.addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
  if (/^\S$/.test(key) && !ctrlKey && !metaKey) keys.focus();
});
onSubmit('#scanner', () => {
  const text = keys.value;
  keys.value = '';
  // Some scanners end with two line breaks.
  if (text.trim()) judge(() => checkText(text));
});

onClick('#start-camera', startCamera);
onClick('#choose-picture', () => picture.click());
picture.addEventListener('change', () => {
  const file = picture.files?.[0];
  picture.value = '';
  if (file) judge(() => checkPicture(file));
});

cardTray().then(
  ({ holder, cards }) => {
    element('#cards').replaceChildren(...cards.map(cardButton));
    setText('#card-note', HOLDER_NOTES[holder]);
  },
  () => setText('#card-note', 'The card reader is not answering. Reload to try again.'),
);

// So that a gate comes back by itself after a restart.
if (new URLSearchParams(location.search).has('camera')) void startCamera();
