// Chromium silently drops a webRequest listener that is added while the extension has access to
// no site, as it is after installation. So the listeners are added again with each grant.

interface RequestEvent<Details> {
  addListener(listener: (details: Details) => undefined, filter: Filter, extra?: never): void;
  removeListener(listener: (details: Details) => undefined): void;
}

type Filter = chrome.webRequest.RequestFilter;

const observers: { add(): void; remove(): void }[] = [];

/** Adds a listener for all URLs. With `headers`, the listener gets the reply's headers. */
export function observe<Details>(
  event: RequestEvent<Details>,
  listener: (details: Details) => undefined,
  { types, headers = false }: Pick<Filter, 'types'> & { headers?: boolean } = {},
): void {
  const filter = { urls: ['<all_urls>'], ...(types && { types }) };
  // Without `extraHeaders`, Chromium hides the 401 that another origin gives a player or an image.
  const wanted = FIREFOX ? ['responseHeaders'] : ['responseHeaders', 'extraHeaders'];
  const extra = (headers ? [wanted] : []) as never[];
  const add = () => event.addListener(listener, filter, ...extra);
  add();
  observers.push({ add, remove: () => event.removeListener(listener) });
}

/** Listeners with equal filters share one registration, so all must go before any comes back. */
export function reattachObservers(): void {
  for (const { remove } of observers) remove();
  for (const { add } of observers) add();
}
