// Concession cards, and the reader that they are tapped on. Unlike a scan, a card is checked with
// its issuer's secret key.

import {
  CardError,
  CardIssuer,
  concessionAttributes,
  hasSimulator,
  simulatorCard,
  softwareCard,
} from 'anonpass/card';
import type { CardTray, Verdict } from './verdict.ts';

type Card = Awaited<ReturnType<typeof softwareCard>>;

const CARDS = {
  student: { label: 'Student card', fareClass: 'student', zone: '2', monthsLeft: 9, ours: true },
  senior: { label: 'Senior card', fareClass: 'senior', zone: '5', monthsLeft: 24, ours: true },
  expired: { label: 'Expired card', fareClass: 'student', zone: '1', monthsLeft: -2, ours: true },
  foreign: { label: 'Foreign card', fareClass: 'senior', zone: '1', monthsLeft: 9, ours: false },
};
export type CardId = keyof typeof CARDS;
export const CARD_IDS = Object.keys(CARDS) as CardId[];

const LABELS: Record<string, string> = {
  fareClass: 'Fare class',
  validUntil: 'Valid until',
  zone: 'Home zone',
};
const labelOf = (attribute: string): string => LABELS[attribute] ?? attribute;

const MONTH = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric', timeZone: 'UTC' });

/** Formats a card's attribute as a label and a value for the gate's screen. */
function fact([name, value]: [string, string]): [string, string] {
  const text = name === 'validUntil' ? MONTH.format(new Date(value)) : value;
  return [labelOf(name), text.replace(/^./, (first) => first.toUpperCase())];
}

export interface CardReader {
  tray(): Promise<CardTray>;
  tap(id: CardId): Promise<Verdict>;
  close(): Promise<void>;
}

function monthFromNow(months: number): string {
  const today = new Date();
  const month = new Date(Date.UTC(today.getUTCFullYear(), today.getUTCMonth() + months));
  return month.toISOString().slice(0, 7);
}

const createIssuer = (service: string): Promise<CardIssuer> =>
  CardIssuer.create({ service, attributes: concessionAttributes() });

/** Everything is made at its first use, since a simulated card is a whole JVM. */
export function createCardReader(service: string): CardReader {
  let issuing: Promise<CardIssuer> | undefined;
  let probing: Promise<boolean> | undefined;
  const ourIssuer = (): Promise<CardIssuer> => (issuing ??= createIssuer(service));
  const simulated = (): Promise<boolean> => (probing ??= hasSimulator());
  const cards = new Map<CardId, Promise<Card>>();

  async function issue(id: CardId): Promise<Card> {
    const { fareClass, zone, monthsLeft, ours } = CARDS[id];
    const signer = await (ours ? ourIssuer() : createIssuer('Another city'));
    const card = await ((await simulated()) ? simulatorCard() : softwareCard());
    await signer.issue(card, { fareClass, zone, validUntil: monthFromNow(monthsLeft) });
    return card;
  }

  return {
    tray: async () => ({
      holder: (await simulated()) ? 'simulator' : 'software',
      cards: CARD_IDS.map((id) => ({ id, label: CARDS[id].label })),
    }),

    async tap(id) {
      const card = cards.get(id) ?? issue(id);
      cards.set(id, card);
      card.catch(() => cards.delete(id));
      try {
        const issuer = await ourIssuer();
        const { disclosed, hidden } = await issuer.verify(await card, ['fareClass', 'validUntil']);
        return {
          admit: true,
          reason: 'Concession fare. Have a good trip.',
          facts: [
            ...Object.entries(disclosed).map(fact),
            ['Stayed hidden', hidden.map(labelOf).join(', ')],
          ],
        };
      } catch (error) {
        if (!(error instanceof CardError)) throw error;
        // Its simulator has died, so the next tap gets a new card.
        if (error.code === 'card_removed') cards.delete(id);
        return { admit: false, reason: error.message };
      }
    },

    async close() {
      await Promise.allSettled([...cards.values()].map(async (card) => (await card).close()));
    },
  };
}
