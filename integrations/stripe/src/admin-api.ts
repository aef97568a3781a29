// The billing functions that the integration needs, over the admin API.

import type { Vouchers } from 'anonpass/server';

const TIMEOUT_MS = 10_000;

export type Orders = Pick<Vouchers, 'mint' | 'reveal' | 'change' | 'setEnd' | 'cancel' | 'resume'>;

export interface AdminApi {
  /** Such as `http://127.0.0.1:8081`. */
  readonly url: string;
  readonly token: string;
}

export function ordersAt({ url, token }: AdminApi): Orders {
  async function call(method: string, orderId: string, path: string, body?: object) {
    const address = `${url.replace(/\/$/, '')}/v1/orders/${encodeURIComponent(orderId)}${path}`;
    const response = await fetch(address, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) {
      const changed = response.headers.get('anonpass-changed') === 'true';
      return { ...(await response.json()), changed };
    }
    const { code, detail = '' } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(`The admin API answered ${response.status}. ${detail}`), {
      code,
    });
  }
  return {
    mint: ({ orderId = '', ...terms } = {}) => call('PUT', orderId, '', terms),
    reveal: (orderId) => call('GET', orderId, '/code'),
    change: (orderId, change) => call('POST', orderId, '/change', change),
    setEnd: (orderId, endsAt) => call('PUT', orderId, '/end', { endsAt }),
    cancel: (orderId) => call('POST', orderId, '/cancel'),
    resume: (orderId) => call('POST', orderId, '/resume'),
  };
}
