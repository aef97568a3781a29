// When to log in. A login can push another device out, so each one answers an act of the person.

import { type Failure, isDisputed, type SessionFacts, stopsLogins } from '../model.ts';
import { tieToLast, use } from './identity.ts';
import { isStrict, type Needs, originsOf } from './state.ts';
import type { Turn } from './turn.ts';

/** For how long a click, or a song that plays, stands for the person's wish to be logged in. */
const ASKED_MS = 60_000;

export function noteAsked({ site, world }: Turn): void {
  site.visit.askedAt = site.visit.activeAt = world.now;
}

export function isLive({ site, world }: Turn): boolean {
  const { session } = site.visit;
  return session.status === 'live' && session.until > world.now;
}

export function isLoggingIn({ site }: Turn): boolean {
  return site.visit.login !== undefined;
}

export function mayLogIn(turn: Turn): boolean {
  const { site, world, settings } = turn;
  if (site.paused || site.identity.stage === 'wiping' || isDisputed(site.visit.failure)) {
    return false;
  }
  if (world.lacksAccess.includes(site.serviceId)) return false;
  if (isStrict(site) && !world.privateAllowed) return false;
  const askedFor = Math.min(ASKED_MS, settings.idleMinutes * 60_000);
  return isLive(turn) || world.now - site.visit.askedAt < askedFor;
}

export function logIn(turn: Turn, origin?: string, needs?: Needs, takeOver = false): void {
  const { site, world, effects } = turn;
  const { visit, serviceId } = site;
  use(turn);
  visit.login = { attempt: ++site.attempts, since: world.now };
  visit.failure = visit.left = undefined;
  visit.needs = needs ?? visit.needs;
  effects.push({
    type: 'logIn',
    serviceId,
    attempt: site.attempts,
    demand: { origin: origin ?? (originsOf(site)[0] as string), ...needs },
    approved: site.origins,
    takeOver,
  });
}

/** Logs in ahead of need, so that the first click on anything guarded works. */
export function keepReady(turn: Turn, origin?: string): void {
  const { mode, visit, serviceId } = turn.site;
  if (mode === 'page' || isLive(turn) || isLoggingIn(turn) || stopsLogins(visit.failure)) return;
  // A session that has begun takes epochs to add an attribute, and the person would wait.
  const attributes = turn.world.consent[serviceId] ?? [];
  if (mayLogIn(turn)) logIn(turn, origin, { plans: [], attributes });
}

export function endLogin({ site }: Turn, attempt: number, failure?: Failure): void {
  if (attempt !== site.visit.login?.attempt) return;
  site.visit.login = undefined;
  // A login that a sleep or a new identity cut short is nothing to complain of.
  if (failure?.code !== 'session_ended') site.visit.failure ??= failure;
}

export function followSession(turn: Turn, session: SessionFacts, failure?: Failure): void {
  const { site } = turn;
  const { visit } = site;
  if (site.identity.stage === 'wiping') return;
  if (session.status === 'live') {
    visit.directory = { origins: session.origins, accountPaths: session.accountPaths };
    // The agent went on with a session that this visit had not seen.
    if (session.resumed && !visit.hadSession) tieToLast(turn);
    visit.hadSession = true;
  }
  visit.session = session;
  // Other causes, such as a sleep, pass by themselves with the next login.
  if (isDisputed(failure)) visit.failure = failure;
}

/** Stops the re-ups. The agent answers with the time at which a new identity can begin. */
export function leave({ site, effects }: Turn): void {
  const { visit, serviceId } = site;
  const { contactAt } = visit;
  visit.left = { contactAt };
  visit.session = { status: 'idle' };
  visit.login = undefined;
  effects.push({ type: 'leave', serviceId, contactAt });
}
