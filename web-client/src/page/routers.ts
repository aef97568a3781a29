// Support for Turbo and htmx, which fetch pages and fragments by script. If the gateway refuses a
// fragment, this logs in and fetches it again. For a whole page it records the reply, so that the
// client treats it like a paywall that was loaded normally. A challenge is a refusal's
// `WWW-Authenticate` header.

import { parseChallenge } from '../../../common/src/http.ts';
import { ACCOUNT_PAGE } from '../../../common/src/in-page.ts';
import type { Wanted } from '../messages.ts';
import { noteRender, noteReply } from './refusal.ts';

interface Htmx2Swap {
  readonly xhr: XMLHttpRequest;
  readonly boosted?: boolean;
  readonly target: Element;
  readonly requestConfig: { readonly verb: string; readonly elt: Element };
}

interface Htmx4Request {
  readonly ctx: {
    readonly request: { readonly method: string; readonly headers: object };
    readonly response: { readonly raw: Response };
    readonly sourceElement: Element;
    readonly target: Element;
    readonly push?: string;
  };
}

interface HtmxReply {
  readonly url: string;
  readonly status: number;
  readonly challenge: string | null;
  readonly source: Element;
  readonly target: Element;
  /** Whether the reply becomes a page with its own address, as opposed to a fragment. */
  readonly pushes: boolean;
}

/** Formats a refusal as the gateway does in `Server-Timing`. */
const asServerTiming = (status: number, challenge: string | null): string =>
  challenge ? `${status}, ${challenge}` : '';

/** A fragment that is refused again within this time stays as it came. */
const RETRY_GAP_MS = 10_000;

const htmx = () =>
  (window as { htmx?: { ajax(verb: string, url: string, context: object): void } }).htmx;

/** `open` tries to log in, and resolves to a truthy value if there is a session now. */
export function watchRouters(open: (wanted: Wanted) => Promise<unknown>): void {
  const on = <Detail>(type: string, listener: (event: CustomEvent<Detail>) => void): void =>
    document.addEventListener(type, listener as EventListener);
  const retriedAt = new Map<string, number>();

  async function retryFragment(
    url: string,
    header: string | null,
    refetch: () => void,
  ): Promise<void> {
    const challenge = parseChallenge(header);
    if (!challenge || Date.now() - (retriedAt.get(url) ?? 0) < RETRY_GAP_MS) return;
    if (!(await open({ plans: challenge.plans, attributes: challenge.attributes }))) return;
    retriedAt.set(url, Date.now());
    refetch();
  }

  on<{ fetchResponse: { response: Response } }>('turbo:before-fetch-response', (event) => {
    const { url, status, headers } = event.detail.fetchResponse.response;
    const target = event.target as Element & { reload(): void };
    const challenge = headers.get('www-authenticate');
    // Turbo fetches a link that the pointer rests on, and reports it again at the click.
    if (target.localName === 'a') return;
    // The gateway's "Use my account" page works only when it is loaded as a whole page.
    if (headers.has(ACCOUNT_PAGE.header)) {
      event.preventDefault();
      location.assign(url);
    } else if (target.localName === 'turbo-frame')
      void retryFragment(url, challenge, () => target.reload());
    // After a redirect, the browser's own record has the first address.
    else noteReply(url, asServerTiming(status, challenge));
  });
  on('turbo:load', noteRender);

  function onHtmxReply(
    event: Event,
    { url, status, challenge, source, target, pushes }: HtmxReply,
  ): void {
    const refetch = () => htmx()?.ajax('get', url, { source, target });
    if (!pushes) void retryFragment(url, challenge, refetch);
    else if (status === 200 || !parseChallenge(challenge))
      noteReply(url, asServerTiming(status, challenge));
    else {
      // htmx would draw nothing, or the paywall without its styles.
      event.preventDefault();
      location.assign(url);
    }
  }

  on<Htmx2Swap>('htmx:beforeSwap', (event) => {
    const {
      xhr,
      boosted,
      target,
      requestConfig: { verb, elt: source },
    } = event.detail;
    if (verb !== 'get') return;
    const challenge = xhr.getResponseHeader('www-authenticate');
    const pushes = Boolean(boosted || source.closest('[hx-push-url=true]'));
    onHtmxReply(event, {
      url: xhr.responseURL,
      status: xhr.status,
      challenge,
      source,
      target,
      pushes,
    });
  });
  on<Htmx4Request>('htmx:after:request', (event) => {
    const { request, response, sourceElement: source, target, push } = event.detail.ctx;
    if (request.method !== 'GET') return;
    const { url, status, headers } = response.raw;
    const pushes = 'HX-Boosted' in request.headers || push === 'true';
    onHtmxReply(event, {
      url,
      status,
      challenge: headers.get('www-authenticate'),
      source,
      target,
      pushes,
    });
  });
  for (const type of ['htmx:pushedIntoHistory', 'htmx:after:history:update']) on(type, noteRender);
}
