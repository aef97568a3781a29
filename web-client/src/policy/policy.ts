// Decides what one tab does: state and an event in, state and effects out. It touches no browser
// API, and is given the time and what the tabs share.
//
// `applyEvent` updates the state from the event. `reconcile` then starts whatever the new state needs,
// so in any order of events a refused page ends up with either a running job or a notice.
//
// A refusal means that the page came as a paywall or a teaser, and a request is the page asking for
// a session for a script, an image or a player. A job is the tab's one running task: opening a
// session, a top-up (fetching more passes) or a switch of identity (which clears the site's
// cookies). Only the tab with the lock re-ups, that is, extends the session each epoch. A pass
// serves one device at a time, so a login can stop another device. Such a conflict is called a
// dispute. After one, `device.yielded` is set, and no tab logs in by itself or for an image until
// an `asked` job has opened a session. A job is `asked` if the reader or a script is waiting for
// it. A tab is `away` while its page is frozen or has been left.

import {
  IDLE_MS,
  isDisputed,
  isIdle,
  mayStartLogin,
  retryDelay,
} from '../../../agent/src/client-rules.ts';
import { answerRefusal } from '../../../agent/src/refusal.ts';
import type { Action, Intent, PageFacts, PageRefusal, Shown, Wanted } from '../messages.ts';
import { noticeOf, RELOAD_MS, SLOW_MS } from './notice.ts';
import type {
  Device,
  Effect,
  Event,
  Fault,
  Job,
  LockPriority,
  OpenMode,
  Outcome,
  PolicyContext,
  Request,
  Tab,
} from './state.ts';

type Draft = { -readonly [Key in keyof Tab]: Tab[Key] };
type OpenJob = Extract<Job, { type: 'open' }>;

/** The state and effects that one call of `step` builds up. */
interface Step {
  readonly tab: Draft;
  readonly effects: Effect[];
  readonly now: number;
  device: Device;
}

const RESUME_PAUSE_MS = 1000;
const MODES: Partial<Record<Intent, OpenMode>> = { play: 'login', takeOver: 'takeOver' };
const LOST_SESSION: Fault = { code: 'session_ended' };

const isInUse = ({ active, playing }: PageFacts): boolean => active || playing === true;
const wantedBy = ({ challenge: { plans, attributes } }: PageRefusal): Wanted => ({
  plans,
  attributes,
});
/** A string for comparing wanted plans and attributes. Their order matters. */
const keyOf = ({ plans = [], attributes = [] }: Wanted): string => `${plans} ${attributes}`;

export function step(
  before: Tab,
  event: Event,
  context: PolicyContext,
): { tab: Tab; effects: Effect[] } {
  const current: Step = { tab: { ...before, now: context.now }, effects: [], ...context };
  if (isInUse(before.page) && !before.away) current.tab.attendedAt = context.now;
  applyEvent(current, event);
  reconcile(current);
  return { tab: current.tab, effects: current.effects };
}

/** When the tab next needs a `tick`. */
export function nextTick(tab: Tab): number | undefined {
  const times = [
    tab.problem?.retryAt,
    tab.reloadAt,
    tab.waitUntil,
    tab.resumeAt,
    tab.leavingAt && tab.leavingAt + RELOAD_MS,
    tab.job && tab.job.startedAt + SLOW_MS,
    tab.lockPriority === 'hidden' ? tab.attendedAt + IDLE_MS : undefined,
  ].filter((time): time is number => time !== undefined && time > tab.now);
  return times.length > 0 ? Math.min(...times) : undefined;
}

function applyEvent(current: Step, event: Event): void {
  const { tab, now } = current;
  if (event.type === 'page') applyPageFacts(current, event.page);
  else if (event.type === 'action') applyAction(current, event.action);
  else if (event.type === 'done' && event.id === tab.job?.id) finishJob(current, event);
  else if (event.type === 'waiting') tab.waitUntil = event.until;
  else if (event.type === 'lockChanged') tab.holdsLock = event.held;
  else if (event.type === 'walletChanged') clearProblem(tab);
  else if (event.type === 'online' && tab.problem?.retryAt)
    tab.problem = { ...tab.problem, retryAt: now };
  else if (event.type === 'away') {
    tab.away = event.away;
    // A reload that the reader interrupted has left the page as it was.
    if (!event.away) {
      tab.leavingAt = undefined;
      clearProblem(tab);
    }
  } else if (event.type === 'request') {
    tab.requests = [...tab.requests, event.request];
    const { intent } = event.request;
    if (intent === 'takeOver') tab.problem = undefined;
    else if (intent === 'asked' || intent === 'play') clearProblem(tab);
  } else if (event.type === 'sessionStopped') {
    tab.reupping = false;
    tab.resumeAt = now + RESUME_PAUSE_MS;
    if (event.fault && !tab.job) recordFailure(current, event.fault, isDisputed(event.fault));
  }
}

function applyPageFacts({ tab }: Step, page: PageFacts): void {
  const isNewPage = page.refusal?.id !== tab.page.refusal?.id;
  if (isNewPage)
    Object.assign(tab, { reloadAt: undefined, dismissed: undefined, leavingAt: undefined });
  // The reader may have fixed the problem in another tab, for example by renewing.
  if (isNewPage || (page.active && !tab.page.active)) clearProblem(tab);
  tab.page = page;
}

/** Allows another attempt. A conflict with another device stays until the reader chooses to take over. */
function clearProblem(tab: Draft): void {
  if (!isDisputed(tab.problem)) tab.problem = undefined;
}

/** Carries out the button that the reader pressed on a notice. */
function applyAction(current: Step, action: Action): void {
  const { tab, effects } = current;
  const notice = noticeOf(tab);
  if (action === 'close') {
    tab.dismissed = notice?.topic;
    return;
  }
  // Any script of the site can send an action, so accept only those that the notice offers.
  if (action !== 'useAccount' && !notice?.choices.includes(action)) return;
  const failed = tab.problem?.job;
  const { refusal } = tab.page;
  tab.problem = undefined;
  tab.dismissed = undefined;
  if (action === 'topUp' || action === 'checkAgain') startJob(current, { type: 'topUp' });
  else if (action === 'goAnonymous' || action === 'useAccount') {
    const to = action === 'useAccount' ? 'named' : 'anonymous';
    startJob(current, { type: 'switch', to, discardText: false });
  } else if (action === 'takeOver') {
    const wanted = refusal ? wantedBy(refusal) : {};
    startJob(current, { type: 'open', wanted, mode: 'takeOver', asked: true });
  } else if (failed?.type === 'switch') {
    startJob(current, { ...failed, discardText: failed.discardText || action === 'discardText' });
  } else if (failed?.type === 'topUp') startJob(current, failed);
  else if (action !== 'retry' || (refusal && refusal.tries > 0)) {
    // A first `retry` needs no reload: with the problem cleared, `reconcile` logs in again.
    tab.leavingAt = tab.now;
    const bypassServiceWorker = action === 'bypassServiceWorker';
    effects.push({ type: 'reload', counts: action === 'reload', bypassServiceWorker });
  }
}

function startJob({ tab, effects, now }: Step, job: Job): void {
  const id = ++tab.lastJobId;
  tab.job = { ...job, id, startedAt: now };
  tab.waitUntil = undefined;
  effects.push({ type: 'run', id, job });
}

/** Changes the state that all tabs share, both for the rest of this step and in storage. */
function updateDevice(current: Step, change: Partial<Device>): void {
  current.device = { ...current.device, ...change };
  current.effects.push({ type: 'store', change });
}

/** Applies a job's result. `shown` is what a newly opened session shows the site. */
function finishJob(
  current: Step,
  { shown, fault, reupping }: Extract<Event, { type: 'done' }>,
): void {
  const { tab, effects, now } = current;
  const { id, startedAt, ...job } = tab.job as NonNullable<Tab['job']>;
  Object.assign(tab, { job: undefined, waitUntil: undefined, reupping });
  if (job.type === 'open') {
    if (shown) onSessionOpened(current, job, shown);
    else if (job.mode !== 'resume' || isDisputed(fault))
      recordFailure(current, fault ?? LOST_SESSION, job.asked || isDisputed(fault));
    else {
      // There was no session to resume. The reader need not be told until something is refused.
      tab.resumeAt = now + (retryDelay(LOST_SESSION, ++tab.failures) as number);
      answerRequests(current, (request) => !mayLogInFor(current, request), {});
    }
  } else if (fault) {
    // A top-up names the reader and a switch wipes their cookies, so neither is retried automatically.
    tab.problem = { ...fault, announced: true, job };
    // Even a failed switch replaces the other pages with placeholders. This one stays to show the error.
    if (job.type === 'switch') tab.generation = current.device.generation;
  } else if (job.type === 'switch') {
    tab.generation = current.device.generation;
    tab.leavingAt = tab.now;
    // `named` means that the reader chose their account. Otherwise they went anonymous, and this
    // page, which was loaded under their name, must be reloaded before any login.
    effects.push(job.to === 'named' ? { type: 'accountReady' } : { type: 'reload', counts: false });
  }
}

/**
 * Answers the requests that waited for this session, and schedules the reload of a refused page. If
 * reloading has already failed to help, it records why instead.
 */
function onSessionOpened(current: Step, job: OpenJob, shown: Shown): void {
  const { tab, now } = current;
  Object.assign(tab, { hadSession: true, failures: 0, problem: undefined });
  if (job.asked && current.device.yielded) updateDevice(current, { yielded: false });
  const isOpenedFor = (wanted: Wanted): boolean => keyOf(wanted) === keyOf(job.wanted);
  answerRequests(current, ({ wanted }) => isOpenedFor(wanted), { shown });
  const { refusal, hasServiceWorker } = tab.page;
  if (!refusal || !isOpenedFor(wantedBy(refusal)) || tab.reloadAt !== undefined) return;
  const next = answerRefusal(refusal, refusal.tries > 0 ? shown : undefined);
  if (next) tab.reloadAt = now + next.pauseMs;
  else {
    const attributeRefused =
      refusal.status === 403 || (refusal.status === 200 && refusal.challenge.attributes.length > 0);
    const deliveryProblem = hasServiceWorker ? 'service_worker' : 'session_not_received';
    tab.problem = {
      code: attributeRefused ? 'attribute_refused' : deliveryProblem,
      announced: false,
    };
  }
}

/**
 * Records a failed login or a lost session, and when to retry. With `announced`, the reader is told
 * even on a page that was not refused.
 */
function recordFailure(current: Step, fault: Fault, announced: boolean): void {
  const { tab, now } = current;
  const wasCutShort = fault.code === 'wipe_required' || fault.code === 'session_ended';
  const delay = retryDelay(wasCutShort ? LOST_SESSION : fault, ++tab.failures);
  // An attempt that a wipe or a sleep interrupted is retried once, without a notice.
  if (wasCutShort && tab.failures === 1) return;
  tab.problem = { ...fault, announced, retryAt: delay && now + delay };
  if (isDisputed(fault)) updateDevice(current, { yielded: true });
  // A script's request fails at once. Players and images wait for the retry, if there will be one.
  answerRequests(current, ({ intent }) => !delay || intent === 'asked', { fault });
}

/** Sends `result` to the page for the pending requests that `which` selects, and removes them. */
function answerRequests(
  { tab, effects }: Step,
  which: (request: Request) => boolean,
  result: Outcome,
): void {
  const answered = tab.requests.filter(which);
  for (const { id } of answered) effects.push({ type: 'answer', id, ...result });
  tab.requests = tab.requests.filter((request) => !answered.includes(request));
}

/** Emits the effects that the state calls for: leave, change the lock, reload, start or suspend. */
function reconcile(current: Step): void {
  const { tab, effects, now, device } = current;
  // Another tab has switched identity. If this page stayed, it could link the old one to the new.
  if (tab.generation !== device.generation && tab.job?.type !== 'switch' && !tab.leavingAt) {
    tab.leavingAt = tab.now;
    effects.push({ type: 'leave' });
  }
  const lockPriority = lockPriorityOf(current);
  if (lockPriority !== tab.lockPriority) effects.push({ type: 'setLockPriority', lockPriority });
  tab.lockPriority = lockPriority;
  if (lockPriority === 'none') tab.holdsLock = false;

  const isStopped = tab.away || tab.leavingAt !== undefined;
  if (isStopped && tab.job?.type === 'open') {
    // Abandon the login. It may already have a session, so have the code below suspend that.
    tab.job = undefined;
    tab.reupping = true;
  }
  if (!isStopped) {
    if (tab.reloadAt !== undefined && tab.reloadAt <= now && !tab.page.typed) {
      tab.reloadAt = undefined;
      tab.leavingAt = tab.now;
      effects.push({ type: 'reload', counts: true });
    } else if (!tab.job) startNeededJob(current);
  }
  if (tab.reupping && !tab.job && (isStopped || !tab.holdsLock)) {
    tab.reupping = false;
    effects.push({ type: 'suspend' });
  }
}

/**
 * How strongly this tab claims the lock. One that is leaving, away, or long hidden and silent does
 * not claim it.
 */
function lockPriorityOf({ tab, now }: Step): LockPriority {
  if (tab.away || tab.leavingAt) return 'none';
  if (tab.page.playing) return 'playing';
  if (tab.page.active) return 'visible';
  return isIdle({ now, activeAt: tab.attendedAt, playing: false }) ? 'none' : 'hidden';
}

/**
 * Opens a session if one is needed, unless a problem stands in the way. Requests wait for a problem
 * that will be retried, and fail at once on any other.
 */
function startNeededJob(current: Step): void {
  const { tab, now, device } = current;
  const { problem } = tab;
  if (problem && (problem.retryAt === undefined || problem.retryAt > now)) {
    if (problem.retryAt === undefined) {
      if (tab.requests.some(isAsked)) tab.problem = { ...problem, announced: true };
      answerRequests(current, () => true, {
        fault: { code: problem.code, params: problem.params },
      });
    }
    return;
  }
  const job = neededJob(current);
  if (!job) {
    tab.problem = undefined;
    answerRequests(current, () => true, {});
  } else if (device.usingAccount) recordFailure(current, { code: 'using_account' }, job.asked);
  else startJob(current, job);
}

/** Whether the reader or a script asked, as opposed to an image or a player that only preloads. */
const isAsked = ({ intent }: Request): boolean => intent !== 'image' && intent !== 'unasked';

/**
 * A login can stop another device, so a request may start one only if the reader has just used the
 * page or, for a script's request, if media is playing. A preload never may.
 */
function mayLogInFor({ tab: { page }, device, now }: Step, request: Request): boolean {
  const { intent, askedAt } = request;
  if (intent === 'unasked' || (intent === 'image' && device.yielded)) return false;
  if (intent === 'asked' && page.playing) return true;
  const readerIsPresent = page.active || intent === 'play' || intent === 'takeOver';
  return mayStartLogin({ now, askedAt: readerIsPresent ? askedAt : undefined, live: false });
}

/**
 * How to open a session now, if at all. Mode `login` asks another device to give up the pass,
 * `yield` logs in only if the pass is free, and `resume` only joins this browser's running session.
 */
function neededJob(current: Step): OpenJob | undefined {
  const { tab, now, device } = current;
  const { refusal, active, playing = false } = tab.page;
  const isRefused = refusal !== undefined && tab.reloadAt === undefined;
  if (isRefused && active)
    return { type: 'open', wanted: wantedBy(refusal), mode: 'login', asked: true };
  const request = tab.requests.find((each) => mayLogInFor(current, each));
  if (request) {
    const mode = MODES[request.intent] ?? 'yield';
    return { type: 'open', wanted: request.wanted, mode, asked: isAsked(request) };
  }
  if (device.yielded || device.usingAccount || tab.lockPriority === 'none') return undefined;
  const needsReups = tab.holdsLock && !tab.reupping && tab.resumeAt <= now;
  // A page that is playing logs in again by itself after an outage or a sleep.
  if (needsReups && tab.hadSession && playing)
    return { type: 'open', wanted: {}, mode: 'yield', asked: false };
  if (device.liveUntil <= now || tab.resumeAt > now) return undefined;
  // A request that may not start a login may still use a session that is already running.
  const wanted = isRefused ? wantedBy(refusal) : (tab.requests[0]?.wanted ?? (needsReups && {}));
  return wanted ? { type: 'open', wanted, mode: 'resume', asked: false } : undefined;
}
