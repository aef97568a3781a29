const HEARTBEAT_MS = 10_000;
const POLL_MS = 20;

/** Runs tasks one after another. A failed task does not stop the next. */
export function createQueue(): <Result>(task: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => undefined);
    return result;
  };
}

/** Keeps the worker alive until `work` ends. Only calls to an extension API do that. */
export async function stayAwake<Result>(work: Promise<Result>): Promise<Result> {
  const heartbeat = setInterval(() => chrome.runtime.getPlatformInfo(), HEARTBEAT_MS);
  try {
    return await work;
  } finally {
    clearInterval(heartbeat);
  }
}

export function delay(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Turns a failure into undefined. For calls on a tab, which the person may close at any moment. */
export function ignoreIfClosed<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch(() => undefined);
}

/**
 * Wraps `apply` so that it is skipped if its argument equals the last one. After a failure, or a
 * call to the wrapper's `invalidate`, the next call always runs.
 */
export function skipIfUnchanged<Value>(apply: (value: Value) => Promise<unknown>) {
  let applied: string | undefined;
  const run = async (value: Value): Promise<void> => {
    const text = JSON.stringify([value]);
    if (text === applied) return;
    applied = text;
    await apply(value).catch((error: unknown) => {
      applied = undefined;
      throw error;
    });
  };
  const invalidate = (): void => {
    applied = undefined;
  };
  return Object.assign(run, { invalidate });
}

/** Polls until the condition is true, and returns false if the time runs out first. */
export async function pollUntil(ms: number, condition: () => boolean | Promise<boolean>) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await delay(POLL_MS)) {
    if (await condition()) return true;
  }
  return false;
}
