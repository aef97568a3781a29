// Each kind of declarativeNetRequest rule has its own range of ids, and is replaced as a whole.

const dnr = chrome.declarativeNetRequest;
const IDS_PER_KIND = 100_000;
const KINDS = ['channel', 'uniform', 'hold', 'inert'] as const;

/** Above every `allow` rule, since those switch off header rules of a lower priority. */
export const HEADER_PRIORITY = 100;

export type Rule = Omit<chrome.declarativeNetRequest.Rule, 'id'>;

/** Replaces all rules of one kind. Only `dynamic` rules outlive the browser. */
export async function replaceRules(
  scope: 'dynamic' | 'session',
  kind: (typeof KINDS)[number],
  rules: readonly Rule[],
): Promise<void> {
  const firstId = KINDS.indexOf(kind) * IDS_PER_KIND + 1;
  const present = await (scope === 'dynamic' ? dnr.getDynamicRules() : dnr.getSessionRules());
  const update = {
    removeRuleIds: present
      .map(({ id }) => id)
      .filter((id) => id >= firstId && id < firstId + IDS_PER_KIND),
    addRules: rules.map((rule, index) => ({ ...rule, id: firstId + index })),
  };
  await (scope === 'dynamic' ? dnr.updateDynamicRules(update) : dnr.updateSessionRules(update));
}

/** Removes `Origin` from our own requests, as its value is unique to this installation. */
export function hideOwnOrigin(): Promise<void> {
  return replaceRules('session', 'channel', [
    {
      priority: HEADER_PRIORITY,
      action: {
        type: 'modifyHeaders',
        requestHeaders: [{ header: 'origin', operation: 'remove' }],
      },
      condition: { initiatorDomains: [location.hostname] },
    },
  ]);
}
