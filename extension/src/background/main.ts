import { adapter } from '../adapters/index.ts';
import { listenToPages } from '../adapters/pages.ts';
import { listenToRequests } from '../adapters/requests.ts';
import { listenToTabs } from '../adapters/tab-events.ts';
import { stayAwake } from '../adapters/tasks.ts';
import { listenForZoom } from '../adapters/zoom.ts';
import { isOnDomains } from '../domains.ts';
import type { Outcome } from '../model.ts';
import { scheduleTopUps } from './agent.ts';
import { type Commands, createCommands } from './commands.ts';
import { toFailure } from './failures.ts';
import { createPolicyRunner } from './policy-runner.ts';

const policy = createPolicyRunner();
const commands = createCommands(policy);

/** Runs a command for one of our pages. A message can't carry an error, so that becomes data. */
async function run(command: keyof Commands, args: unknown[]): Promise<Outcome<unknown>> {
  try {
    await policy.ready;
    const handler = commands[command] as (...args: unknown[]) => Promise<unknown>;
    return { value: await stayAwake(handler(...args)) };
  } catch (error) {
    // If a browser setting makes the extension unusable, report that rather than the error it
    // caused.
    const code = await adapter.check();
    return { failure: code ? { code } : toFailure(error) };
  }
}

// A stopped worker is woken only for listeners that it adds at once.
adapter.listen(policy);
listenToRequests(policy);
listenToTabs(policy);
listenToPages(policy);
listenForZoom(async (url) => {
  await policy.ready;
  return policy.state().sites.some(({ origins }) => isOnDomains(origins, url));
});

chrome.runtime.onMessage.addListener(({ command, args }, sender, respond) => {
  // Only our own pages may send commands: a site that took over its process could pose as our
  // content script.
  if (sender.origin !== location.origin || !Object.hasOwn(commands, command)) return false;
  void run(command, args).then(respond);
  return true;
});
chrome.permissions.onAdded.addListener(async () => {
  await policy.reloadWalletFacts();
  await policy.dispatch({ type: 'moreAccess' });
});
chrome.permissions.onRemoved.addListener(policy.reloadWalletFacts);
// These only wake the worker, whose start does the rest.
chrome.runtime.onStartup.addListener(() => undefined);
chrome.alarms.onAlarm.addListener(() => undefined);
chrome.runtime.onInstalled.addListener(({ reason }) => {
  if (reason === 'install') void chrome.tabs.create({ url: 'welcome.html' });
});

void policy.ready.then(() => scheduleTopUps(policy.reloadWalletFacts));
