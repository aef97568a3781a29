// Two members-only sites, the access proxy's config for them, and a page that shows their logs.

import type { AccessProxyOptions } from 'anonpass/fastify';
import { type Html, html } from 'anonpass/membership';
import type { FastifyInstance } from 'fastify';
import { clockTime, heading, sendPage } from '../layout.ts';
import { GALLEY_TEASER } from './galley.ts';
import type { MemberSite } from './member-site.ts';

export interface RelayedSite {
  readonly site: MemberSite;
  /** Where subscribers read it. */
  readonly origin: string;
}

export type RelayedSites = Readonly<Record<'almanac' | 'galley', RelayedSite>>;

export function accessConfig({ almanac, galley }: RelayedSites): AccessProxyOptions {
  return {
    sites: [
      {
        origin: almanac.origin,
        upstream: almanac.site.origin,
        login: {
          page: '/login',
          check: '/',
          accounts: [...almanac.site.passwords].map(([user, password]) => ({ user, password })),
        },
        block: ['/account'],
      },
      {
        origin: galley.origin,
        upstream: galley.site.origin,
        login: {
          page: '/members',
          check: '/account',
          signedOutText: GALLEY_TEASER,
          accounts: [...galley.site.passwords].map(([email, passphrase]) => ({
            email,
            passphrase,
          })),
        },
        block: ['/account'],
      },
    ],
  };
}

export async function accessPages(
  app: FastifyInstance,
  { sites }: { sites: RelayedSites },
): Promise<void> {
  const all = Object.values(sites);
  app.get('/access', (_request, reply) => {
    const body = html`
      ${heading('Access proxy', 'Borrow an account, not an identity', 'These two sites want a password. The proxy has accounts at both, and lends one to each anonymous session.')}
      <div class="tiles">${all.map(siteCard)}</div>
      <form class="caveat" method="post" action="/access/expire">
        <button class="button quiet">Expire the proxy's logins</button>
        <p class="small">Then read on. The proxy signs in again before you notice.</p>
      </form>`;
    return sendPage(reply.header('cache-control', 'no-store'), {
      title: 'Access proxy',
      body,
      script: 'live',
    });
  });
  app.post('/access/expire', (_request, reply) => {
    for (const { site } of all) site.expireLogins();
    return reply.redirect('/access', 303);
  });
}

function siteCard({ site, origin }: RelayedSite, index: number): Html {
  const visits = site.visits.map(
    ({ time, account, what }) =>
      html`<li class="row"><code>${account}</code><span>${what}</span><time>${clockTime(time)}</time></li>`,
  );
  return html`<section class="card ledger" aria-label="${site.name}">
    <h2>${site.name}</h2>
    <p class="actions"><a class="button" href="${origin}/">Read through the proxy</a>
      <a class="button quiet" href="${site.origin}/">Try it without</a></p>
    <p class="small">All that this site has in its log:</p>
    <ol id="visits-${index}" data-live>${visits}</ol>
  </section>`;
}
