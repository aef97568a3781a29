// How the extension's pages talk to its background worker.

import { AnonPassError } from '../../../common/src/errors.ts';
import { describeError } from '../../../common/src/i18n/errors.ts';
import { isInScope } from '../addresses.ts';
import type { Commands } from '../background/commands.ts';
import { t } from '../messages/index.ts';
import {
  DEFAULT_SETTINGS,
  type Failure,
  type Outcome,
  type Overview,
  type SiteView,
} from '../model.ts';

const POLL_MS = 400;

export function failureMessage(failure: Failure): string {
  return describeError(t, failure);
}

export class CommandError extends Error {
  constructor(readonly failure: Failure) {
    super(failureMessage(failure));
  }
}

/** The translated message of an error from a page's own code, or from the background. */
export function errorMessage(error: unknown): string {
  return error instanceof AnonPassError ? describeError(t, error) : (error as Error).message;
}

/** Runs a command in the background, and throws its failure as a `CommandError`. */
export async function call<Command extends keyof Commands>(
  command: Command,
  ...args: Parameters<Commands[Command]>
): Promise<Awaited<ReturnType<Commands[Command]>>> {
  const outcome: Outcome<never> = await chrome.runtime.sendMessage({ command, args });
  if ('failure' in outcome) throw new CommandError(outcome.failure);
  return outcome.value;
}

/** If the background could not start, returns an empty overview with the reason. */
export function readOverview(): Promise<Overview> {
  return call('overview').catch((error: unknown) => {
    if (!(error instanceof CommandError)) throw error;
    return { settings: DEFAULT_SETTINGS, sites: [], failure: error.failure };
  });
}

/** Polls, so that a page needs no reconnecting when the worker is restarted. */
export async function watchOverview(show: (overview: Overview) => unknown): Promise<void> {
  try {
    await show(await readOverview());
  } finally {
    setTimeout(() => watchOverview(show), POLL_MS);
  }
}

/** The subscription that covers the address. If several do, the one added last. */
export function siteAt(sites: readonly SiteView[], url: string | undefined): SiteView | undefined {
  return sites.findLast(({ scope }) => isInScope(scope, url));
}

export async function ownTabId(): Promise<number> {
  return (await chrome.tabs.getCurrent())?.id ?? -1;
}
