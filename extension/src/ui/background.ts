import type { Commands } from '../background/commands.ts';
import { DEFAULT_SETTINGS, type Failure, type Outcome, type Overview } from '../model.ts';

const POLL_MS = 400;

export function adviceFor({ code, message }: Failure): string {
  return message ?? chrome.i18n.getMessage(`advice_${code}`);
}

export class CommandError extends Error {
  constructor(readonly failure: Failure) {
    super(adviceFor(failure));
  }
}

export async function call<Command extends keyof Commands>(
  command: Command,
  ...args: Parameters<Commands[Command]>
): Promise<Awaited<ReturnType<Commands[Command]>>> {
  const outcome: Outcome<never> = await chrome.runtime.sendMessage({ command, args });
  if ('failure' in outcome) throw new CommandError(outcome.failure);
  return outcome.value;
}

/** A background that could not start has nothing to show but the reason. */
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

export async function ownTabId(): Promise<number> {
  return (await chrome.tabs.getCurrent())?.id ?? -1;
}
