// What every kind of card must do.

import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CardIssuer, softwareCard } from '../src/index.ts';
import { closedAfterTest, metro, NOW, STUDENT, scratchFolder } from './fixtures.ts';

const issuer = await metro();

export const fails = (code) => expect.objectContaining({ name: 'CardError', code });

export function describeCard(kind, open) {
  describe(`a ${kind} card`, () => {
    test('is issued once, and shows its issuer what is asked for', async () => {
      const card = closedAfterTest(await open());
      expect(card.kind).toBe(kind);
      await expect(issuer.verify(card, [])).rejects.toEqual(fails('card_blank'));
      await issuer.issue(card, STUDENT);
      const again = issuer.issue(card, { ...STUDENT, fareClass: 'senior' });
      await expect(again).rejects.toEqual(fails('already_personalized'));
      await expect((await metro()).verify(card, ['zone'])).rejects.toEqual(fails('other_issuer'));

      const asks = [[], ['fareClass'], ['validUntil', 'fareClass', 'validUntil']];
      const taps = await Promise.all(asks.map((ask) => issuer.verify(card, ask, NOW)));
      expect(taps.map(({ disclosed, hidden }) => [disclosed, hidden])).toEqual([
        [{}, ['fareClass', 'zone', 'validUntil']],
        [{ fareClass: 'student' }, ['zone', 'validUntil']],
        [{ fareClass: 'student', validUntil: '2030-06' }, ['zone']],
      ]);
    });

    test('keeps an attribute that is not disclosable, also when opened from its file', async () => {
      const attributes = [
        { name: 'member', values: ['yes'], disclosable: true },
        { name: 'born', values: ['1990', '1991'], disclosable: false },
      ];
      const club = await CardIssuer.create({ service: 'Club', attributes });
      const file = join(scratchFolder(), 'card.json');
      await club.issue(await softwareCard({ file }), { member: 'yes', born: '1991' });
      const card = closedAfterTest(await open({ file }));
      await expect(card.show(club.challenge(['born']).request)).rejects.toEqual(
        fails('not_disclosable'),
      );
      expect((await club.verify(card, ['member'])).hidden).toEqual(['born']);
    });
  });
}
