// A pretend members-only site for the access proxy to sign in to. Its sign-in page holds two forms,
// and whoever is signed out gets a preview with status 200.

import { type Html, html } from 'anonpass/membership';
import { MemberSite } from './member-site.ts';

export const GALLEY_TEASER = 'Members see the whole recipe';

export function createGalley(origin: string, almanacOrigin: string): MemberSite {
  const site = new MemberSite(
    'The Galley',
    origin,
    ['one@proxy.example', 'two@proxy.example'],
    '#7a3b1d',
  );
  site.app.get('/members', (_request, reply) =>
    site.send(
      reply,
      'Members',
      html`<form action="/newsletter"><label>Newsletter <input name="email"></label></form>
      <form method="post" action="${origin}/session">
        <label>Email <input name="email" type="email"></label>
        <label>Passphrase <input name="passphrase" type="password"></label>
        <button name="intent" value="enter">Enter</button>
        <button name="intent" value="reset">I forgot</button>
      </form>`,
    ),
  );
  site.app.post<{ Body?: Record<string, string> }>('/session', ({ body }, reply) =>
    body?.intent === 'enter' && site.signIn(reply, body.email, body.passphrase)
      ? site.send(reply, 'Signed in', html`<p><a href="/">To the recipes</a></p>`)
      : site.send(
          reply.code(403),
          'Not signed in',
          html`<p>That email and passphrase don't match.</p>`,
        ),
  );

  const membersOnly = (path: string, title: string, body: Html): void => {
    const teaser = html`<p>${GALLEY_TEASER}. <a href="/members">Sign in</a>.</p>`;
    site.app.get(path, (request, reply) =>
      site.send(reply, title, site.admit(request) ? body : teaser),
    );
  };
  membersOnly(
    '/',
    'Chowder for one burner',
    html`<p>Soften an onion in butter. Add two diced potatoes and just
    enough water to cover them, and simmer until they give. Lay a fillet of smoked haddock on top, pour in a mug
    of milk, and keep it below the boil for five minutes. Pepper it well.</p>
    <p>It takes half an hour, so <a href="${almanacOrigin}/twelfths">mind the tide</a>.</p>`,
  );
  membersOnly('/account', 'Your account', html`<p>Here a member could change the passphrase.</p>`);
  return site;
}
