// The routes behind each gate's page. A real gate keeps them off the public network.

import type { ScanVerifier } from 'anonpass/server';
import type { FastifyPluginAsync } from 'fastify';
import { CARD_IDS, type CardId, type CardReader } from './cards.ts';
import { MAX_SCAN_BYTES, type Verdict } from './verdict.ts';

const SCAN = { type: 'object', properties: { attempt: { type: 'string', maxLength: 100 } } };
const TAP = { type: 'object', required: ['card'], properties: { card: { enum: CARD_IDS } } };

export interface GateOptions {
  readonly verifier: ScanVerifier;
  readonly cards: CardReader;
}

export const gate: FastifyPluginAsync<GateOptions> = async (app, { verifier, cards }) => {
  app.addContentTypeParser(
    'application/anonpass',
    { parseAs: 'buffer', bodyLimit: MAX_SCAN_BYTES },
    (_request, body, done) => done(null, body),
  );

  app.post<{ Querystring: { attempt?: string } }>(
    '/scan',
    { schema: { querystring: SCAN } },
    async ({ body, query }): Promise<Verdict> => {
      const scan = body instanceof Uint8Array ? body : new Uint8Array();
      const result = await verifier.check(scan, { attemptId: query.attempt });
      if (!result.admit) {
        const undecided = result.reason === 'unavailable';
        const retry = undecided || result.reason === 'too_early';
        return { admit: false, reason: result.message, retry, undecided };
      }
      return {
        admit: true,
        reason: 'Have a good trip.',
        facts: [
          ['Learned', 'A valid pass'],
          ['Stayed hidden', 'Whose it is, and its other rides'],
        ],
      };
    },
  );

  app.get('/cards', () => cards.tray());

  app.post<{ Body: { card: CardId } }>('/tap', { schema: { body: TAP } }, ({ body }) =>
    cards.tap(body.card),
  );
};
