// Sends one message by SMTP, and classifies a failure so that the sender knows whether to retry.

import { createTransport } from 'nodemailer';
import { isLoopback } from '../web/loopback.ts';

const TIMEOUTS = { connectionTimeout: 10_000, greetingTimeout: 10_000, socketTimeout: 30_000 };

export interface Message {
  /** The same at each attempt, so that a mail program can drop a repeat. */
  readonly id: string;
  readonly to: string;
  readonly subject: string;
  readonly text: string;
  readonly language: string;
}

/**
 * `server`: no message would get through. `later` and `never` concern this message alone. The
 * reason is in our own words, because a server's reply often quotes the address.
 */
export interface Failure {
  readonly kind: 'server' | 'later' | 'never';
  readonly reason: string;
}

export type Send = (message: Message) => Promise<Failure | undefined>;

export interface SmtpOptions {
  readonly url: string;
  readonly from?: string;
  readonly site: { readonly name: string; readonly host: string };
}

export function smtpSender({ url: text, from, site }: SmtpOptions): Send {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname || !/^smtps?:$/.test(url.protocol) || url.hash || url.pathname.length > 1) {
    throw new Error(
      'ANONPASS_SMTP_URL must look like smtps://USER:PASSWORD@mail.example.com. ' +
        'Percent-encode any of / ? # % in the user and the password.',
    );
  }
  // Links are secrets, so they cross no network unencrypted unless the URL asks for that.
  const encryption = isLoopback(url.hostname) ? { ignoreTLS: true } : { requireTLS: true };
  const chosen = ['requireTLS', 'ignoreTLS'].some((name) => url.searchParams.has(name));
  for (const [name, value] of Object.entries({ ...TIMEOUTS, ...(!chosen && encryption) })) {
    if (!url.searchParams.has(name)) url.searchParams.set(name, String(value));
  }
  const transport = createTransport(url.href);
  const sender = senderOf(from, url.username.replace(/%40/i, '@'), site);

  return ({ id, to, subject, text: body, language }) =>
    transport
      .sendMail({
        from: sender,
        to: { name: '', address: to },
        subject,
        text: body,
        messageId: `<${id}@${site.host}>`,
        headers: { 'Auto-Submitted': 'auto-generated', 'Content-Language': language },
      })
      .then(() => undefined, classify);
}

/** Wraps the publisher's own function. Its errors are not shown, as they may quote an address. */
export function ownSender(sendMail: (message: Message) => unknown): Send {
  return async (message) => {
    try {
      await sendMail(message);
    } catch {
      return { kind: 'server', reason: 'Your sendMail function fails.' };
    }
  };
}

/**
 * Reads `Name <address>` or a bare address. The default is the SMTP user if that is an address, and
 * otherwise members@ the site's host.
 */
function senderOf(from: string | undefined, user: string, site: SmtpOptions['site']) {
  const [, name, address] = /^(?:"?(.*?)"?\s*<)?([^\s<>@]+@[^\s<>@]+)>?$/.exec(from ?? user) ?? [];
  if (from && !address) {
    throw new Error('ANONPASS_MAIL_FROM must be an address, such as members@example.com.');
  }
  return { name: name || site.name, address: address ?? `members@${site.host}` };
}

const AUTH_REQUIRED = 530;
const SHUTTING_DOWN = 421;

function classify(error: { code?: string; command?: string; responseCode?: number }): Failure {
  const { code, command, responseCode: reply } = error;
  const server = (reason: string): Failure => ({ kind: 'server', reason });
  if (code === 'EAUTH' || reply === AUTH_REQUIRED) {
    return server('The mail server refuses the user or password in ANONPASS_SMTP_URL.');
  }
  if (code === 'ETLS') return server('The mail server offers no encryption that we can trust.');
  if (command === 'MAIL FROM' && reply) {
    return server(`The mail server refuses the sender (${reply}). Check ANONPASS_MAIL_FROM.`);
  }
  if (reply !== SHUTTING_DOWN && (code === 'EENVELOPE' || code === 'EMESSAGE')) {
    const what = code === 'EENVELOPE' ? 'address' : 'message';
    const reason = `The mail server refused the ${what}${reply ? ` (${reply})` : ''}.`;
    return { kind: reply && reply < 500 ? 'later' : 'never', reason };
  }
  return server(`The mail server can't be reached (${reply ?? code}).`);
}
