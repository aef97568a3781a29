// Whether the wallet's frame had a subscription the last time, which a page can act on before it
// hears from the frame again. The site learns nothing by it that the frame does not tell it.

const KEY = 'anonpass-subscribed';

/** Storage that is blocked throws, and holds no wallet either. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function expectsSubscriber(): boolean {
  return Boolean(withStorage((storage) => storage.getItem(KEY)));
}

export function noteSubscriber(subscribed: boolean): void {
  withStorage((storage) => (subscribed ? storage.setItem(KEY, '1') : storage.removeItem(KEY)));
}
