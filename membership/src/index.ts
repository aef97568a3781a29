// `anonpass/membership`: the console, mail and members' pages. These know who the members are. Of
// sessions they see only how many are live.

import { join } from 'node:path';
import { MEMBER_PATH } from '../../common/src/account-paths.ts';
import type { Service } from '../../common/src/directory.ts';
import { isLanguageTag } from '../../common/src/i18n/language.ts';
import { createLogger, type Logger } from '../../common/src/node/logger.ts';
import { CONSOLE_PATH } from './console/layout.ts';
import { supportConsole } from './console/routes.ts';
import type { Dependencies, Problem } from './dependencies.ts';
import type { StripeSettings } from './imports/member-terms.ts';
import { composer } from './mail/compose.ts';
import { Outbox } from './mail/outbox.ts';
import { Sender } from './mail/sender.ts';
import { type Message, ownSender, smtpSender } from './mail/smtp.ts';
import { loadTemplates } from './mail/templates.ts';
import { MailRequests } from './member-pages/requests.ts';
import { memberPages } from './member-pages/routes.ts';
import { NoteTables } from './note-tables.ts';
import { OneTimeLinks } from './one-time-links.ts';
import type { Vouchers } from './orders.ts';
import { connectBilling, STRIPE_PATH, stripeWebhook } from './stripe-webhook.ts';
import { HOUR_MS } from './time.ts';
import { type Mountable, mountable } from './web/scope.ts';

export { type Html, html } from './web/html.ts';
export type { Message, Mountable };

export interface MembershipOptions {
  /** From `createAuthServer`. */
  readonly auth: {
    readonly vouchers: Vouchers;
    service(): Service;
    now(): number;
    liveSessions(): Promise<number>;
  };
  /** The service's folder. Templates are read from `mail/` in it. */
  readonly dir?: string;
  /** The config's `stripe` block. Without it, no webhook is received. */
  readonly stripe?: StripeSettings;
  /** In place of `process.env`. `docs/publishers/console.md` lists the variables. */
  readonly env?: NodeJS.ProcessEnv;
  /** Sends mail some other way than by SMTP. While it rejects, mail waits in the outbox. */
  readonly sendMail?: (message: Message) => unknown;
  readonly logger?: Logger;
}

export interface Membership {
  /** `/console`. It has no routes without `ANONPASS_ADMIN_TOKEN`. */
  readonly console: Mountable;
  /** Mount it after the gate. It has no routes without mail. */
  readonly memberPages: Mountable;
  /** It has no routes without `stripe`. */
  readonly stripeWebhook: Mountable;
  /** Queues a mail with the member's link. A repeat of `requestId` within a week sends nothing. */
  mailLink(orderId: string, requestId?: string): Promise<void>;
  /** Call it before the auth server's `close`. */
  close(): Promise<void>;
}

export async function createMembership(options: MembershipOptions): Promise<Membership> {
  const { auth, dir, stripe, sendMail, env = process.env, logger = createLogger() } = options;
  const setting = (name: string) => env[`ANONPASS_${name}`]?.trim() || undefined;
  const { vouchers } = auth;
  const now = () => auth.now();
  const { name, origins } = auth.service();
  const [url, from, language] = ['SMTP_URL', 'MAIL_FROM', 'MAIL_LANGUAGE'].map(setting);
  if (language && !isLanguageTag(language)) {
    throw new Error('ANONPASS_MAIL_LANGUAGE must be a language tag, such as de or pt-BR.');
  }
  const site = { name, host: new URL(origins[0] as string).hostname };
  const send = sendMail ? ownSender(sendMail) : url ? smtpSender({ url, from, site }) : undefined;
  const render = await loadTemplates(dir && join(dir, 'mail'));

  const noteTables = new NoteTables(vouchers.notes, now);
  const outbox = new Outbox(noteTables, Boolean(send), now);
  const shared: Dependencies = {
    vouchers,
    service: () => auth.service(),
    now,
    logger,
    noteTables,
    outbox,
    problems: noteTables.open<Problem>('problems'),
    oneTimeLinks: new OneTimeLinks(noteTables, vouchers, now),
  };
  const deps = { ...shared, billing: stripe && (await connectBilling(shared, stripe, env)) };

  const token = setting('ADMIN_TOKEN');
  const liveSessions = () => auth.liveSessions();
  const access = token && { token, url: setting('CONSOLE_URL') };
  const staffConsole = access
    ? supportConsole({ ...deps, stripe, liveSessions }, access)
    : undefined;
  const requests = new MailRequests(deps);
  const noRoutes = async () => {};
  const mounts = {
    console: await mountable(CONSOLE_PATH, staffConsole?.plugin ?? noRoutes, logger),
    memberPages: await mountable(
      MEMBER_PATH,
      send ? memberPages(deps, requests) : noRoutes,
      logger,
    ),
    stripeWebhook: await mountable(STRIPE_PATH, stripeWebhook(deps), logger),
  };

  const sender = send && new Sender(deps, composer(deps, render, language), send);
  const sweeping = setInterval(() => {
    noteTables
      .sweep()
      .catch((error) => logger.warn(`Old notes were not deleted: ${error.message}`));
  }, HOUR_MS).unref();

  return {
    ...mounts,
    async mailLink(orderId, requestId) {
      if (!send) throw new Error('Set ANONPASS_SMTP_URL to send mail.');
      if (!(await vouchers.member(orderId)).email) throw new Error('That order has no address.');
      await outbox.add({ orderId, kind: 'link' }, requestId);
    },
    async close() {
      clearInterval(sweeping);
      await Promise.all([staffConsole?.close(), requests.settled()]);
      await sender?.stop();
    },
  };
}
