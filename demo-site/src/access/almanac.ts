// A pretend members-only site for the access proxy to sign in to. Its form carries a CSRF token,
// and it redirects whoever is signed out.

import { randomUUID } from 'node:crypto';
import { type Html, html } from 'anonpass/membership';
import { parse, serialize } from 'cookie';
import { MemberSite } from './member-site.ts';

export function createAlmanac(origin: string): MemberSite {
  const site = new MemberSite("The Mariner's Almanac", origin, ['reader-1', 'reader-2'], '#1d4468');
  site.app.get('/login', (_request, reply) => {
    const token = randomUUID();
    reply.header('set-cookie', serialize('csrf', token, { httpOnly: true }));
    return site.send(
      reply,
      'Sign in',
      html`<form method="post">
      <input type="hidden" name="csrf" value="${token}">
      <label>User <input name="user"></label>
      <label>Password <input name="password" type="password"></label>
      <button>Sign in</button>
    </form>`,
    );
  });
  site.app.post<{ Body?: Record<string, string> }>('/login', ({ body, headers }, reply) => {
    const genuine = body?.csrf && body.csrf === parse(headers.cookie ?? '').csrf;
    return reply.redirect(
      genuine && site.signIn(reply, body.user, body.password) ? '/' : '/login',
      303,
    );
  });
  site.app.get('/today', (_request, reply) => reply.redirect(`${origin}/twelfths`));

  const membersOnly = (path: string, title: string, body: Html): void => {
    site.app.get(path, (request, reply) =>
      site.admit(request) ? site.send(reply, title, body) : reply.redirect(`${origin}/login`),
    );
  };
  membersOnly(
    '/',
    'Welcome back, member',
    html`<p>Rules of thumb for small boats, one each day.</p>
    <p><a href="${origin}/today">Read today's entry</a></p>`,
  );
  membersOnly(
    '/twelfths',
    'The rule of twelfths',
    html`<p>A tide takes about six hours to come in, and does not
    keep an even pace. Divide its whole rise into twelve parts. It gains one part in the first hour, two in the
    second, three in each of the third and fourth, then two, then one.</p>
    <p>Half the water therefore arrives in the middle two hours. Be off the sandbank before then.</p>`,
  );
  membersOnly('/account', 'Your account', html`<p>Here a member could change the password.</p>`);
  return site;
}
