// What a tab tells the reader, and what they can do about it.

import type { Action } from '../messages.ts';
import type { Cause, Fault, Tab } from './state.ts';

/** A login is usually too quick to mention. */
export const SLOW_MS = 2000;
/** If the page is still here this long after a reload, the reader declined its "Leave page?" prompt. */
export const RELOAD_MS = 10_000;

/** Where a notice can send the reader: the voucher page, the checkout, or the publisher's help. */
export type Destination = 'manage' | 'renew' | 'plans' | 'support';

export interface Notice {
  readonly topic: Cause | 'opening' | 'working' | 'countdown' | 'page_ready';
  readonly params?: Fault['params'];
  readonly until?: number;
  /** The first choice is the main action. */
  readonly choices: readonly (Action | Destination)[];
}

const CHOICES: Partial<Record<Cause, Notice['choices']>> = {
  pass_in_use: ['takeOver'],
  session_contested: ['takeOver'],
  using_account: ['goAnonymous'],
  account_cookies: ['goAnonymous'],
  unsaved_text: ['discardText'],
  service_worker: ['bypassServiceWorker'],
  no_pass: ['topUp'],
  order_ended: ['renew', 'checkAgain'],
  order_cancelled: ['renew', 'checkAgain'],
  seat_lost: ['manage', 'checkAgain'],
  // A top-up is not offered: it names the reader, and a site's script can provoke this cause.
  plan_required: ['plans', 'manage'],
  attribute_refused: ['support'],
  needs_https: ['support'],
  starts_later: ['manage'],
  plan_offered: ['manage'],
  consent_required: ['manage'],
  not_subscribed: ['manage'],
  wallet_damaged: ['manage'],
};

export const choicesFor = (cause: Cause): Notice['choices'] =>
  CHOICES[cause] ?? ['retry', 'support'];

export function noticeOf(tab: Tab): Notice | undefined {
  const notice = currentNotice(tab);
  return notice?.topic === tab.dismissed ? undefined : notice;
}

/**
 * The most urgent thing to say, if any. The checks are in order of priority. A job is `asked` if
 * the reader or a script is waiting for it, and an `announced` problem shows even on a page that
 * was not refused.
 */
function currentNotice(tab: Tab): Notice | undefined {
  const { now, job, problem, page, waitUntil, reloadAt, leavingAt } = tab;
  if (leavingAt !== undefined)
    return now >= leavingAt + RELOAD_MS ? { topic: 'page_ready', choices: ['reload'] } : undefined;
  if (job && job.type !== 'open') return { topic: 'working', choices: [] };
  if (job?.asked && waitUntil && waitUntil > now)
    return { topic: 'countdown', until: waitUntil, choices: [] };
  // The notice stays during an automatic retry, which would otherwise make it flicker.
  if (problem && (problem.announced || page.refusal))
    return { topic: problem.code, params: problem.params, choices: choicesFor(problem.code) };
  // The login has worked, but reloading the page would lose what the reader typed.
  if (reloadAt !== undefined && page.typed) return { topic: 'page_ready', choices: ['reload'] };
  if (job?.asked && now >= job.startedAt + SLOW_MS) return { topic: 'opening', choices: [] };
  return undefined;
}
