// Builds the auth server of `anonpass serve`, in the form that `runServer` listens with.

import { Registry } from 'prom-client';
import { createLogger } from '../../common/src/node/logger.ts';
import type { Runnable } from '../../common/src/node/run-server.ts';
import { createAuthServer } from './auth-server.ts';
import { standalone } from './http/scope.ts';
import { createLoginServer, type LoginServer } from './login-server.ts';
import { loadService, trustProxyFromEnvironment } from './service-dir.ts';

export interface RunnableOptions {
  readonly dir?: string;
  readonly bundle?: string;
  readonly redis?: string;
  readonly adminToken?: string;
}

export async function createRunnable(
  options: RunnableOptions,
): Promise<{ auth: LoginServer; trustProxy: readonly string[]; runnable: Runnable }> {
  const { dir, bundle, redis, adminToken } = options;
  const [logger, metrics] = [createLogger(), new Registry()];
  const toRunnable = (
    auth: LoginServer,
    trustProxy: readonly string[],
    admin?: Runnable['admin'],
  ) => ({
    auth,
    trustProxy,
    runnable: { handle: auth.handle, ready: auth.ready, close: auth.close, admin, logger, metrics },
  });

  if (bundle !== undefined) {
    if (adminToken) throw new Error('A bundle has no vouchers. Unset ANONPASS_ADMIN_TOKEN.');
    const trustProxy = trustProxyFromEnvironment();
    return toRunnable(
      await createLoginServer({ bundle, redis, trustProxy, logger, metrics }),
      trustProxy,
    );
  }
  if (dir === undefined) throw new Error('Give --dir, a folder made by anonpass init.');
  const { trustProxy } = (await loadService({ dir })).config;
  const auth = await createAuthServer({ dir, redis, logger, metrics });
  try {
    const admin =
      adminToken === undefined ? undefined : await standalone(auth.adminPlugin(adminToken));
    return toRunnable(auth, trustProxy, admin?.routing);
  } catch (error) {
    await auth.close();
    throw error;
  }
}
