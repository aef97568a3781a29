// Adds the console, mail, members' own pages and Stripe's webhook to `anonpass serve`.

import type { RequestListener } from 'node:http';
import type { Runnable } from '../../../common/src/node/run-server.ts';
import type { AuthServer, LoginServer } from '../../../server/src/index.ts';
import { loadService } from '../../../server/src/service-dir.ts';

export interface MembershipHandlers {
  /** The auth server, with the console on its admin port and members' pages on its public one. */
  readonly runnable: Runnable;
  /** Serves members' pages when a gateway is in front, since it must see their requests first. */
  readonly memberPages?: RequestListener;
  /** Puts Stripe's webhook in front of whatever serves the public port. */
  withWebhook(server: Runnable): Runnable;
}

/** Adds only the parts that are configured. If that fails, it closes `runnable`. */
export async function addMembership(
  auth: LoginServer | AuthServer,
  runnable: Runnable,
  dir: string | undefined,
): Promise<MembershipHandlers> {
  const unchanged = { runnable, withWebhook: (server: Runnable) => server };
  // A server that runs from a key bundle has no orders, and so no members.
  if (dir === undefined || !('vouchers' in auth)) return unchanged;
  try {
    const { stripe, memberPages: wantsMemberPages } = (await loadService({ dir })).config;
    const hasMail = Boolean(process.env.ANONPASS_SMTP_URL?.trim());
    if (wantsMemberPages && !hasMail) {
      throw new Error("The config turns on members' pages, which need ANONPASS_SMTP_URL.");
    }
    if (!stripe && !hasMail && !runnable.admin) return unchanged;
    const { createMembership } = await import('../../../membership/src/index.ts');
    const membership = await createMembership({ auth, dir, stripe, logger: runnable.logger });
    const chain =
      (first: typeof membership.console, rest: RequestListener): RequestListener =>
      (request, response) =>
        first.handle(request, response, () => rest(request, response));
    const handle = hasMail ? chain(membership.memberPages, runnable.handle) : runnable.handle;
    return {
      runnable: {
        ...runnable,
        handle,
        admin: runnable.admin && chain(membership.console, runnable.admin),
        close: () => membership.close().finally(runnable.close),
      },
      memberPages: handle,
      withWebhook: (server) =>
        stripe ? { ...server, handle: chain(membership.stripeWebhook, server.handle) } : server,
    };
  } catch (error) {
    await runnable.close();
    throw error;
  }
}
