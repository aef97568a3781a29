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

/** Fetches and timers do not keep a worker alive, but a call to an extension API does. */
export async function stayAwake<Result>(work: Promise<Result>): Promise<Result> {
  const heartbeat = setInterval(() => chrome.runtime.getPlatformInfo(), HEARTBEAT_MS);
  try {
    return await work;
  } finally {
    clearInterval(heartbeat);
  }
}

export function delay(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** For calls on a tab, which the person may close at any moment. */
export function unlessClosed<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch(() => undefined);
}

/** Applies a value only when it differs from the last one, or after `forget`. */
export function whenChanged<Value>(apply: (value: Value) => Promise<unknown>) {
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
  const forget = (): void => {
    applied = undefined;
  };
  return Object.assign(run, { forget });
}

/** Waits for a condition, and says whether it came in time. */
export async function within(milliseconds: number, holds: () => boolean | Promise<boolean>) {
  for (const deadline = Date.now() + milliseconds; Date.now() < deadline; await delay(POLL_MS)) {
    if (await holds()) return true;
  }
  return false;
}
