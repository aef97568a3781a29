import { createHash, randomBytes } from 'node:crypto';
import * as v from 'valibot';
import {
  base64url,
  describeIssue,
  fromBase64url,
  id,
  toBase64url,
} from '../../common/src/schemas.ts';
import type { CardAttribute, CardCore, CardKey, CardTerms } from '../../wasm-core/src/card.ts';
import { loadCardCore } from '../../wasm-core/src/card-node.ts';
import type { Card } from './card.ts';
import { CardError, inCore } from './errors.ts';
import { createFile, readContent } from './files.ts';
import { indicesOf, issuerTerms, monthOf, positionsOf, VALID_UNTIL } from './schema.ts';

export interface CardIssuerOptions {
  /** The operator's name. */
  readonly service: string;
  readonly attributes: readonly CardAttribute[];
}

/** All that a verifier learns from one tap. */
export interface Tap {
  readonly disclosed: Readonly<Record<string, string>>;
  /** The names of the other attributes. */
  readonly hidden: readonly string[];
  /** Every byte that the card sent. */
  readonly presentation: Uint8Array;
}

export interface Challenge {
  /** For `Card.show`. It holds a fresh nonce. */
  readonly request: Uint8Array;
  /**
   * Can be called only once, even if the answer is wrong. `now` decides whether a disclosed
   * `validUntil` has passed.
   */
  verify(presentation: Uint8Array, now?: Date): Tap;
}

const keyFile = v.object({ ...issuerTerms.entries, seed: id, publicKey: base64url });

/** Issues cards and verifies them. Both take the one secret key, so whoever verifies can issue. */
export class CardIssuer {
  readonly service: string;
  readonly attributes: readonly CardAttribute[];
  readonly #core: CardCore;
  readonly #seed: Uint8Array;
  readonly #terms: CardTerms;
  readonly #key: CardKey;

  private constructor(core: CardCore, options: CardIssuerOptions, seed: Uint8Array) {
    this.service = options.service;
    this.attributes = options.attributes;
    this.#core = core;
    this.#seed = seed;
    const serviceId = createHash('sha256').update(options.service).digest();
    this.#terms = { serviceId, attributes: options.attributes };
    try {
      this.#key = core.issuer(this.#terms, seed);
    } catch (cause) {
      throw new CardError('invalid_argument', 'The attributes exceed 64 KiB in all.', { cause });
    }
  }

  /** Makes a new key. */
  static async create(options: CardIssuerOptions): Promise<CardIssuer> {
    const parsed = v.safeParse(issuerTerms, options);
    if (!parsed.success) throw new CardError('invalid_argument', describeIssue(parsed.issues));
    return new CardIssuer(await loadCardCore(), parsed.output, randomBytes(32));
  }

  static async load(file: string): Promise<CardIssuer> {
    const saved = await readContent(file, 'anonpass-card-issuer', keyFile);
    const issuer = new CardIssuer(await loadCardCore(), saved, fromBase64url(saved.seed));
    // The key derives from all the other fields, so an edit would make another issuer unnoticed.
    if (toBase64url(issuer.#key.publicKey) === saved.publicKey) return issuer;
    throw new CardError('file_damaged', `${file} has been edited since its key was made.`);
  }

  /** Writes the secret key to a new file that only its owner can read. */
  save(file: string): Promise<void> {
    const { service, attributes } = this;
    const [seed, publicKey] = [this.#seed, this.#key.publicKey].map(toBase64url);
    return createFile(file, 'anonpass-card-issuer', { service, seed, publicKey, attributes });
  }

  /** Personalizes a blank card with one value for each attribute, and tries it out. */
  async issue(card: Card, values: Readonly<Record<string, string>>): Promise<void> {
    const positions = positionsOf(this.attributes, values);
    const response = this.#key.issue(positions, randomBytes(32));
    const credential = inCore('issuer_not_honest', () =>
      this.#core.obtain(this.#terms, this.#key.publicKey, response, positions),
    );
    await card.personalize(credential);
    await this.verify(card, []);
  }

  /**
   * Has the card prove that this issuer made it, and disclose the attributes named in `ask`. An
   * expired card is refused only if `ask` includes `validUntil`.
   */
  async verify(card: Card, ask: readonly string[], now?: Date): Promise<Tap> {
    const challenge = this.challenge(ask);
    return challenge.verify(await card.show(challenge.request), now);
  }

  /** The two halves of `verify`, for a card that is somewhere else. */
  challenge(ask: readonly string[]): Challenge {
    const indices = indicesOf(this.attributes, ask);
    const request = this.#key.request(randomBytes(32), indices);
    let answered = false;
    return {
      request: Uint8Array.from(request),
      verify: (presentation, now = new Date()) => {
        if (answered) throw new CardError('nonce_used');
        answered = true;
        const shown = inCore('card_not_valid', () => this.#key.showVerify(request, presentation));
        const tap = { ...this.#nameAttributes(indices, shown), presentation };
        const lastMonth = tap.disclosed[VALID_UNTIL];
        if (lastMonth !== undefined && lastMonth < monthOf(now)) {
          throw new CardError('card_expired', `Its last month was ${lastMonth}.`);
        }
        return tap;
      },
    };
  }

  /** Turns the indices of disclosed attributes, and their values' positions, into text. */
  #nameAttributes(
    indices: readonly number[],
    positions: readonly number[],
  ): Omit<Tap, 'presentation'> {
    const disclosed: Record<string, string> = {};
    const hidden: string[] = [];
    this.attributes.forEach(({ name, values }, index) => {
      const value = values[positions[indices.indexOf(index)] ?? -1];
      if (value === undefined) hidden.push(name);
      else disclosed[name] = value;
    });
    return { disclosed, hidden };
  }
}
