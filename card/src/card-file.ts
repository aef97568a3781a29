// The memory of a software or simulated card from one run to the next.

import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { base64url, fromBase64url, toBase64url } from '../../common/src/schemas.ts';
import { loadCardCore } from '../../wasm-core/src/card-node.ts';
import type { Card, CardFileOptions } from './card.ts';
import { CardError } from './errors.ts';
import { createFile, readContent } from './files.ts';

async function readCredential(file: string): Promise<Uint8Array> {
  const content = await readContent(file, 'anonpass-card', v.object({ credential: base64url }));
  const credential = fromBase64url(content.credential);
  if ((await loadCardCore()).isCredential(credential)) return credential;
  throw new CardError('file_damaged', `The credential in ${file} does not decode.`);
}

/**
 * Makes a card that holds the file's credential. If there is no such file yet, the card is blank,
 * and writes the file when it is personalized. With no `file` at all, it is blank and nothing is
 * saved.
 */
export async function keptInFile(
  blankCard: () => Promise<Card>,
  { file }: CardFileOptions,
): Promise<Card> {
  if (file === undefined) return blankCard();
  const stored = existsSync(file) ? await readCredential(file) : undefined;
  const card = await blankCard();
  if (stored) {
    await card.personalize(stored);
    return card;
  }
  return {
    ...card,
    async personalize(credential) {
      await card.personalize(credential);
      await createFile(file, 'anonpass-card', { credential: toBase64url(credential) });
    },
  };
}
