import { type Html, html } from 'anonpass/membership';
import type { AuthServer } from 'anonpass/server';
import type { FastifyInstance } from 'fastify';
import { clockTime, heading, sendPage } from '../layout.ts';
import type { Order, Records, SearchRecord, SessionRecord } from './records.ts';

const REFUSALS: Record<string, string> = {
  pass_in_use: 'refused: pass in use',
  session_contested: 'ended for another device',
  session_unknown: 'ended',
  epoch_out_of_range: 'refused: wrong time',
  proof_invalid: 'refused: false proof',
};

interface RecordsPageOptions {
  readonly auth: AuthServer;
  readonly records: Records;
}

export async function recordsPage(
  app: FastifyInstance,
  { auth, records }: RecordsPageOptions,
): Promise<void> {
  app.get('/records', (_request, reply) => {
    const { epochSeconds } = auth.service();
    const epoch = Math.floor(auth.now() / 1000 / epochSeconds);
    const orders = records.orders().map(orderRow);
    const sessions = records.sessions().map((session) => sessionRow(session, epoch));
    const body = html`
      ${heading('Live from this server', 'What the publisher sees', 'It knows who paid. It knows what was read. No value in one list appears in the other.')}
      <div class="ledgers">
        ${ledger('orders', 'Who bought', 'From the checkout, and from issuing passes', orders, html`Nobody yet. <a href="/checkout">Be the first</a>.`)}
        <p class="no-join"><span>no shared key</span></p>
        ${ledger('sessions', 'Who is reading', `From logins, and a re-up every ${epochSeconds} seconds`, sessions, html`No sessions yet. <a href="/">Read a story</a>.`)}
      </div>
      <div class="column searches">
        ${ledger('searches', 'Who is searching', 'From the search API, where every request stands alone', records.searches().map(searchRow), html`No searches yet. <a href="/search">Make two</a>.`)}
      </div>
      <p class="small caveat">Choose <strong>New identity</strong> in the extension, and you come back as a stranger.
        What a pass can't hide: your IP address, your browser's fingerprint, what you type, and timing. With one buyer,
        it is no mystery who is reading. Privacy comes from the crowd.</p>`;
    reply.header('cache-control', 'no-store');
    return sendPage(reply, { title: 'What the publisher sees', body, script: 'live' });
  });
}

function ledger(id: string, title: string, source: string, rows: Html[], empty: Html): Html {
  return html`<section class="card ledger">
    <h2>${title}</h2>
    <p class="small">${source}</p>
    <ol id="${id}" data-live>${rows.length > 0 ? rows : html`<li class="small">${empty}</li>`}</ol>
  </section>`;
}

function orderRow({ name, time, orderId, commitments }: Order): Html {
  const state = commitments.size > 0 ? 'redeemed' : 'not redeemed';
  return html`<li>
    <p class="row"><strong>${name}</strong><span class="tag">${state}</span><time>${clockTime(time)}</time></p>
    <dl>
      ${field('Order', [short(orderId)])}
      ${field('Devices', [...commitments.keys()].map(short))}
      ${field('Blinded', [...commitments.values()].map(short))}
    </dl>
  </li>`;
}

function sessionRow(session: SessionRecord, epoch: number): Html {
  const state = session.lastEpoch >= epoch ? 'live' : endOf(session);
  return html`<li>
    <p class="row"><strong>Session ${short(session.sessionId)}</strong>
      <span class="tag" data-state="${state}">${state}</span><time>${clockTime(session.time)}</time></p>
    <dl>
      ${field(
        'Opened',
        session.pages.map((page) => html`<span>${page}</span>`),
      )}
      ${field('Tokens', session.tokens.map(short))}
      ${field('Re-ups', [html`${session.reups}`])}
    </dl>
  </li>`;
}

function searchRow(record: SearchRecord): Html {
  const [who, fields] =
    'words' in record
      ? ['The site', [field('Words', [html`${record.words}`])]]
      : [
          'The auth server',
          [
            field('Token', [short(record.token)]),
            field('Index', [html`${record.index}`]),
            field('Result', [html`${record.outcome}`]),
          ],
        ];
  return html`<li>
    <p class="row"><strong>${who} saw</strong><time>${clockTime(record.time)}</time></p>
    <dl>${fields}</dl>
  </li>`;
}

function endOf({ refusal }: SessionRecord): string {
  return refusal ? (REFUSALS[refusal] ?? 'refused') : 'ended';
}

function field(name: string, values: Html[]): Html {
  return html`<dt>${name}</dt><dd>${values.length > 0 ? values : 'none'}</dd>`;
}

function short(value: string): Html {
  return html`<code title="${value}">${value.slice(0, 8)}</code>`;
}
