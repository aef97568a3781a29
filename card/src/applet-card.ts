// The terminal's side of the smart card applet's commands, which are ISO 7816 APDUs.

import type { Card } from './card.ts';
import { CardError, type CardErrorCode } from './errors.ts';

export interface ApduChannel {
  /** Returns the response's data followed by its status word. */
  transmit(command: Uint8Array): Promise<Buffer>;
  close(): Promise<void>;
}

const SELECT = Buffer.from('00A404000AF0414E4F4E5041535301', 'hex');
const LOCK = Uint8Array.of(0x80, 0x12, 0, 0);
const CONTINUE = Uint8Array.of(0x80, 0x22, 0, 0, 0);
/** The class and instruction bytes of the commands that carry data. */
const STORE = [0x80, 0x10];
const SHOW = [0x80, 0x20];
const GET_RESPONSE = [0x00, 0xc0];
const MAX_COMMAND_DATA = 128;
/** A response of exactly this many bytes is continued in another. */
const FULL_PART = 240;

/** By status word. */
type Refusals = Readonly<Record<string, CardErrorCode>>;
const STORE_REFUSALS: Refusals = { '6A89': 'already_personalized', '6982': 'contact_required' };
const SHOW_REFUSALS: Refusals = {
  '6985': 'card_blank',
  '6982': 'not_disclosable',
  '6A88': 'other_issuer',
};

/**
 * Sends a command, and handles the T=0 protocol's two detours: status 6C asks for the command again
 * with the right length, and status 61 says that the data must be fetched. A command that can get a
 * 6C must end with its expected length (Le).
 */
async function exchange(channel: ApduChannel, command: Uint8Array): Promise<Buffer> {
  const response = await channel.transmit(command);
  const [sw1, length = 0] = response.subarray(-2);
  if (sw1 === 0x6c) return channel.transmit(Uint8Array.of(...command.subarray(0, -1), length));
  if (sw1 === 0x61) return channel.transmit(Uint8Array.of(...GET_RESPONSE, 0, 0, length));
  return response;
}

export function appletCard(kind: Card['kind'], channel: ApduChannel): Card {
  /** Returns the response's data. `refusals` gives the error code for each expected status word. */
  async function send(command: Uint8Array, refusals: Refusals): Promise<Buffer> {
    const response = await exchange(channel, command);
    if (response.length < 2) throw new CardError('card_removed');
    const status = response.subarray(-2).toString('hex').toUpperCase();
    if (status === '9000') return response.subarray(0, -2);
    const code = command === SELECT ? 'not_an_attribute_card' : refusals[status];
    if (code) throw new CardError(code);
    throw new CardError('card_refused', `The card answered ${status}.`);
  }

  let queue: Promise<unknown> = Promise.resolve();
  /** Queues `commands`, so that calls don't interleave, and selects the applet before they run. */
  function withAppletSelected<T>(commands: () => Promise<T>): Promise<T> {
    const result = queue.then(() => send(SELECT, {})).then(commands);
    queue = result.catch(() => {});
    return result;
  }

  return {
    kind,
    personalize: (credential) =>
      withAppletSelected(async () => {
        for (let offset = 0; offset < credential.length; offset += MAX_COMMAND_DATA) {
          const part = credential.subarray(offset, offset + MAX_COMMAND_DATA);
          const store = Uint8Array.of(...STORE, offset >> 8, offset & 0xff, part.length, ...part);
          await send(store, STORE_REFUSALS);
        }
        await send(LOCK, STORE_REFUSALS);
      }),
    show: (request) =>
      withAppletSelected(async () => {
        const show = Uint8Array.of(...SHOW, 0, 0, request.length, ...request, 0);
        const first = await send(show, SHOW_REFUSALS);
        const rest = first.length === FULL_PART ? await send(CONTINUE, {}) : [];
        return Uint8Array.of(...first, ...rest);
      }),
    close: () => queue.then(() => channel.close()),
  };
}
