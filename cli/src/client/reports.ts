// The messages of the reader's commands. A stop is the wallet refusing to log in after a site
// behaved suspiciously, until the person allows it again. An allowance is a number of single
// requests that a subscription may make without a session.

import { type Agent, AnonPassError, isStop, type Subscription } from '../../../agent/src/index.ts';
import type { ClientOptions } from '../../../client/src/index.ts';
import { subscriptionFor } from '../../../client/src/local-agent.ts';
import { printable } from '../printable.ts';

/** The latest time that `Date` accepts. A site may send any number. */
const MAX_DATE_MS = 8.64e15;

/** Says why nothing is happening, so that a wait does not look like a hang. */
export const reportWait: ClientOptions['onWait'] = ({ until, reason, falseTime }) => {
  const seconds = Math.ceil((until - Date.now()) / 1000);
  const why = falseTime
    ? 'as the last session was told a time that seems false'
    : reason === 'pass_in_use'
      ? 'for the other device to stop'
      : "for the wallet's last session to end, so that the next cannot be linked to it";
  process.stderr.write(`Waiting ${seconds} s ${why}.\n`);
};

const STANDING_NOTES: Partial<Record<Subscription['standing'], string>> = {
  ended: 'It has run out. Renew it with the publisher.',
  cancelled: 'It was cancelled.',
  seat_lost: 'This wallet no longer has a seat on it. Ask the publisher for a new link.',
};

function offerLines({ site, offeredPlans }: Subscription): string[] {
  return offeredPlans.map(
    ({ id, name }) =>
      `  The publisher offers the plan ${name}. If you expected that, run: anonpass wallet accept-plan ${site} ${id} --wallet FILE`,
  );
}

export function describeSubscription(subscription: Subscription): string {
  const { name, site, plans, passesEndAt, allowances, standing } = subscription;
  const moment = (time: number): string => new Date(Math.min(time, MAX_DATE_MS)).toISOString();
  return printable([
    `${name} (${site})`,
    ...plans.map((plan) => `  ${plan.name}, until ${moment(plan.endsAt)}`),
    passesEndAt ? `  Passes in hand until ${moment(passesEndAt)}` : '  No pass is due yet',
    ...allowances.map(
      ({ name, left, count, renewsAt }) =>
        `  Allowance ${name}: ${left} of ${count} left, until ${moment(renewsAt)}`,
    ),
    ...(STANDING_NOTES[standing] ? [`  ${STANDING_NOTES[standing]}`] : []),
    ...offerLines(subscription),
    ...stopLines(subscription),
  ]);
}

/** Empty unless the publisher offers a plan that the person has not accepted. */
export async function describeOffers(agent: Agent, url: string): Promise<string> {
  return printable(offerLines(await subscriptionFor(agent, url)));
}

/** What the person can do about a stop. No script should run these commands for them. */
function stopLines({ site, stop, standing }: Subscription): string[] {
  if (!stop) return [];
  const retry = `anonpass wallet retry ${site} --wallet FILE`;
  const lines = [`  Logins are stopped (${stop.code}) until you run: ${retry}`];
  const needsNewPasses =
    stop.code === 'key_mismatch' || (stop.code === 'no_pass' && standing !== 'active');
  if (!needsNewPasses) return lines;
  return [
    ...lines,
    `  To get new passes now, run: anonpass subscribe ${site} --wallet FILE`,
    '  That says who you are, so the site could tie what you just asked for to your name.',
    '  To avoid that, wait a while between the two.',
  ];
}

function allowanceLine({ allowances }: Subscription): string {
  const options = [...new Set(allowances.map(({ name }) => `--allowance ${name}`))];
  return options.length > 0
    ? `  This wallet can pay with: ${options.join(', ')}`
    : '  This wallet knows of no allowance for this period.';
}

/** Empty if the wallet knows the allowance. Its list may be out of date, so this only warns. */
export async function describeUnknownAllowance(
  agent: Agent,
  url: string,
  allowance: string,
): Promise<string> {
  const found = await subscriptionFor(agent, url);
  if (found.allowances.some(({ name }) => name === allowance)) return '';
  return printable([`The wallet lists no allowance "${allowance}".`, allowanceLine(found)]);
}

/**
 * Adds what the person can do to the error's own message, if there is advice for its code, and
 * returns the same error. `allowance` is the one that was asked for.
 */
export async function withAdvice(
  agent: Agent,
  url: string,
  error: unknown,
  allowance?: string,
): Promise<unknown> {
  if (!(error instanceof AnonPassError)) return error;
  if (error.code === 'session_required' && allowance !== undefined) {
    error.message = 'This address takes a session, not an allowance. Leave out --allowance.';
    return error;
  }
  const isAboutPlans = error.code === 'no_pass' || error.code === 'plan_required';
  const isAboutAllowances = error.code === 'spend_required' || error.code === 'allowance_unknown';
  if (!isAboutPlans && !isAboutAllowances && !isStop(error)) return error;
  const found = await subscriptionFor(agent, url);
  const lines = [
    ...(isAboutPlans ? offerLines(found) : []),
    ...(isAboutAllowances ? [allowanceLine(found)] : []),
    ...stopLines(found),
  ];
  // Several requests may share one error object, so drop any advice that was added before.
  const [summary] = error.message.split('\n');
  error.message = `${summary}\n${printable(lines)}`.trimEnd();
  return error;
}

export function rethrowWithMoveAdvice(error: unknown): never {
  if (error instanceof AnonPassError && error.params?.reason === 'moved')
    error.message +=
      '\n  If the publisher has told you of this address, run this again with --moved.';
  throw error;
}
