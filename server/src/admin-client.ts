// A client of the admin API, for a billing program that has the admin token but not the service's
// seed.

import { AnonPassError, isErrorCode } from '../../common/src/errors.ts';
import type { OrderApi } from './vouchers/vouchers.ts';

const TIMEOUT_MS = 10_000;
// `changed` and `created` travel in headers, so that a repeated call gets the same reply body.
export const CHANGED_HEADER = 'anonpass-changed';
export const CREATED_HEADER = 'anonpass-created';

export interface AdminApi {
  /** Such as `http://127.0.0.1:8081`. */
  readonly url: string;
  readonly token: string;
}

/**
 * A refused call throws an `AnonPassError` with the server's code and message, or a plain `Error`
 * if the reply has no known code (a proxy's error page, for example).
 */
export function createAdminClient({ url, token }: AdminApi): OrderApi {
  if (!URL.canParse(url) || !token) throw new Error("Give the admin API's url and token.");

  async function call(method: string, path: string, body?: object) {
    const response = await fetch(`${url.replace(/\/$/, '')}/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw await errorFromResponse(response);
    const flags = Object.entries({ changed: CHANGED_HEADER, created: CREATED_HEADER })
      .filter(([, header]) => response.headers.has(header))
      .map(([name, header]) => [name, response.headers.get(header) === 'true']);
    return { ...(await response.json()), ...Object.fromEntries(flags) };
  }

  async function callForOrder(method: string, orderId: string, path: string, body?: object) {
    // In a URL's path, an id of "", "." or ".." would lead to another route.
    if (/^\.{0,2}$/.test(orderId)) {
      throw new AnonPassError('order_invalid', 'orderId: Expected more than dots.');
    }
    return call(method, `/orders/${encodeURIComponent(orderId)}${path}`, body);
  }

  return {
    mint: ({ orderId = `voucher-${crypto.randomUUID()}`, ...terms } = {}) =>
      callForOrder('PUT', orderId, '', terms),
    inspect: (orderId) => callForOrder('GET', orderId, ''),
    reveal: (orderId) => callForOrder('GET', orderId, '/code'),
    extend: (orderId, extension) => callForOrder('POST', orderId, '/extend', extension),
    setEnd: (orderId, endsAt, event) => callForOrder('PUT', orderId, '/end', { ...event, endsAt }),
    change: (orderId, change) => callForOrder('POST', orderId, '/change', change),
    cancel: (orderId, event) => callForOrder('POST', orderId, '/cancel', { ...event }),
    resume: (orderId, event) => callForOrder('POST', orderId, '/resume', { ...event }),
    freeSeat: (orderId, deviceId) =>
      callForOrder('DELETE', orderId, `/devices/${encodeURIComponent(deviceId)}`),
    replaceCode: (orderId, requestId) =>
      callForOrder('POST', orderId, '/replace-code', { requestId }),
    replaceDevice: (orderId, which) => callForOrder('POST', orderId, '/replace-device', which),
    member: (orderId) => callForOrder('GET', orderId, '/member'),
    history: async (orderId) => (await callForOrder('GET', orderId, '/history')).history,
    erase: (orderId) => callForOrder('POST', orderId, '/erase'),
    setGrant: (member, grant) => call('POST', '/grants', { member, grant }),
    search: async (text) => (await call('POST', '/search', { text })).members,
    count: () => call('GET', '/order-count'),
    listPage(query = {}) {
      const given = Object.entries(query).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, `${value}`]],
      );
      return call('GET', `/orders?${new URLSearchParams(given)}`);
    },
  };
}

async function errorFromResponse(response: Response): Promise<Error> {
  const { code, detail } = await response.json().catch(() => ({}));
  if (!isErrorCode(code)) return new Error(`The admin API answered ${response.status}.`);
  return Object.assign(new AnonPassError(code), detail && { message: `${detail}` });
}
