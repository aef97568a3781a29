// The script tag on a site's pages. It holds no secret: the wallet's frame logs in and has the
// cookie set, and this says when.

import { systemClock } from '../../agent/src/platform.ts';
import { retryRefusals } from '../../agent/src/refusal.ts';
import type { Fault, Intent, Shown, ToPage, Wanted } from './messages.ts';
import { watchAttention } from './page/attention.ts';
import { expectsSubscriber } from './page/expectation.ts';
import { retryFailedMedia, watchMedia } from './page/failed-media.ts';
import { linkToFrame, unlessExtension } from './page/frame-link.ts';
import { hideNotice, showCountdown, showNotice, showNoticeIfSlow } from './page/notice.ts';
import { forgetTries, pageRefusal, reloadIfWorthIt } from './page/refused-page.ts';
import { unveil, veil } from './page/veil.ts';

type Opened = Extract<ToPage, { type: 'opened' }>;

const RETRY_MS = 3000;

const refusal = pageRefusal();
const link = linkToFrame('keeper', receive);
const awaited = new Map<number, (opened: Partial<Opened>) => void>();
let lastId = 0;
let subscribed = false;
let attended = true;
/** The frame became ready while nobody was reading. */
let beginsLater = false;
let markKnown: () => void;
/** Settles once it is known whether this device can log in. */
const known = new Promise<void>((resolve) => {
  markKnown = resolve;
});

function receive(message: ToPage): void {
  if (message.type === 'ready') onReady(message.subscribed);
  else if (message.type === 'opened') awaited.get(message.id)?.(message);
  else if (message.type === 'waiting' && awaited.size > 0) showCountdown(message.until);
  else if (message.type === 'contested') tell(message.fault);
  else if (message.type === 'unloaded' && refusal) showNotice(message.text);
}

function onReady(hasSubscription: boolean): void {
  subscribed = hasSubscription;
  if (!subscribed) unveil();
  markKnown();
  begin();
}

function onAttention(active: boolean): void {
  attended = active;
  if (beginsLater) begin();
  else link.send({ type: 'attend', active });
}

function begin(): void {
  beginsLater = subscribed && !attended;
  if (!subscribed || !attended) return;
  if (refusal) {
    showNoticeIfSlow('Opening this with your subscription…');
    void openPage('asked');
  } else forgetTries();
  link.send({ type: 'attend', active: true });
  mendMedia();
}

async function open(wanted: Wanted, intent: Intent): Promise<Partial<Opened>> {
  await known;
  if (!subscribed) return {};
  const id = ++lastId;
  const opened = await new Promise<Partial<Opened>>((resolve) => {
    awaited.set(id, resolve);
    link.send({ type: 'open', id, wanted, intent });
  });
  awaited.delete(id);
  return opened;
}

async function openPage(intent: Intent): Promise<void> {
  const { plans, attributes } = refusal?.challenge ?? {};
  const { shown, fault } = await open({ plans, attributes }, intent);
  if (shown) {
    hideNotice();
    if (refusal) reloadIfWorthIt(refusal, shown);
    else mendMedia();
  } else if (fault) {
    tell(fault);
    if (fault.passing) setTimeout(() => openPage('unasked'), RETRY_MS);
  }
}

function tell({ code, message }: Fault): void {
  const continueHere = { label: 'Continue here', run: () => void openPage('takeOver') };
  if (code === 'pass_in_use')
    showNotice(
      'Your subscription was in use on another device, which has been asked to stop.',
      continueHere,
    );
  else if (code === 'session_contested')
    showNotice(
      'Another device asked for your subscription, so this one has stopped.',
      continueHere,
    );
  else showNotice(message);
}

function mendMedia(): void {
  if (!subscribed) return;
  void retryFailedMedia(async (playWasPressed) => {
    const { shown, fault } = await open({}, playWasPressed ? 'asked' : 'unasked');
    if (fault && playWasPressed) tell(fault);
    return shown;
  });
}

/** Like `fetch`, but answers a refusal with a login and asks again. */
function fetchWithSession(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  return retryRefusals<Response, Shown>(systemClock, {
    send: () => fetch(request.clone()),
    read: ({ status, headers }) => ({ status, authenticate: headers.get('www-authenticate') }),
    async open(wanted) {
      const { shown, fault } = await open(wanted, 'asked');
      if (fault) tell(fault);
      else hideNotice();
      return shown;
    },
  });
}

function start(): void {
  link.frame.style.setProperty('display', 'none', 'important');
  // A frame that a policy or a blocker stopped never speaks, and must hold up no request.
  link.frame.addEventListener('load', () => setTimeout(markKnown, 10_000));
  document.documentElement.append(link.frame);
  if (refusal?.status === 401 && expectsSubscriber()) veil();
  watchAttention(onAttention);
  watchMedia(mendMedia);
}

function standDown(): void {
  subscribed = false;
  markKnown();
  for (const resolve of awaited.values()) resolve({});
  link.frame.remove();
  unveil();
  hideNotice();
}

// A theme and a plugin may each add the tag.
if (!Object.hasOwn(window, 'anonpass')) {
  Object.assign(window, { anonpass: { fetch: fetchWithSession } });
  unlessExtension(start, standDown);
}
