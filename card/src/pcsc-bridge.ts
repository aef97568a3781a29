// The child process behind `pcscCard`. It is a process of its own because pcsclite watches readers
// on threads that it cannot always stop: closing it can hang its host for ever.

import type { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { CardErrorCode } from './errors.ts';

type Callback<T> = (error: Error | undefined, value: T) => void;

// Declared here, so that the package compiles without its optional dependency.
interface Reader extends EventEmitter {
  readonly name: string;
  readonly SCARD_STATE_PRESENT: number;
  readonly SCARD_PROTOCOL_T0: number;
  connect(done: Callback<number>): void;
  transmit(command: Buffer, maxLength: number, protocol: number, done: Callback<Buffer>): void;
}

const MAX_RESPONSE = 258;
const SHARING_VIOLATION = '0x8010000b';
const RETRY_MS = 100;
const [readerName = '', waitMs] = process.argv.slice(2);

const isBusy = (error: Error): boolean => error.message.includes(SHARING_VIOLATION);

/** Reports a failure to the parent process as one line: `!`, the code, and a sentence. */
function fail(code: CardErrorCode, detail: string): void {
  console.log(`!${code} ${detail.split('\n')[0]?.replace(/\.?$/, '.')}`);
}

/** Waits for a card in a reader whose name contains `readerName`, or reports `no_card`. */
function waitForCard(): Promise<{ reader: Reader; atr: Buffer }> {
  const service: EventEmitter = createRequire(import.meta.url)('pcsclite')();
  const names: string[] = [];
  const timer = setTimeout(() => {
    const readers = names.map((name) => JSON.stringify(name)).join(', ') || 'none';
    fail('no_card', `No card came${readerName && ` to "${readerName}"`}. Readers: ${readers}`);
  }, Number(waitMs));
  return new Promise((resolve, reject) => {
    service.on('error', reject);
    service.on('reader', (reader: Reader) => {
      names.push(reader.name);
      // Trouble with the reader in use shows in the next command, and others do not matter.
      reader.on('error', () => {});
      reader.on('status', ({ state, atr }: { state: number; atr: Buffer }) => {
        if (!reader.name.includes(readerName) || !(state & reader.SCARD_STATE_PRESENT)) return;
        clearTimeout(timer);
        resolve({ reader, atr });
      });
    });
  });
}

/**
 * Cuts a command after its 5-byte header and data. The T=0 protocol has no place there for Le (the
 * expected length), and some readers' drivers fail when given one.
 */
function withoutTrailingLe(command: Buffer): Buffer {
  return command.subarray(0, 5 + (command[4] ?? 0));
}

/**
 * Connects in exclusive mode, pcsclite's default, so that no other program's command comes between
 * ours. Many programs briefly inspect each inserted card, so this waits while the card is busy.
 */
async function connect(reader: Reader, deadline: number): Promise<number> {
  for (;;) {
    try {
      return await promisify(reader.connect).call(reader);
    } catch (error) {
      if (!isBusy(error as Error) || performance.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}

let cardSeen = false;
let transmit: ((command: Buffer) => Promise<Buffer>) | undefined;

/** Connects to the first card, sets `transmit`, and returns the card's answer to reset. */
async function powerUp(): Promise<Buffer> {
  const deadline = performance.now() + Number(waitMs);
  const { reader, atr } = await waitForCard();
  cardSeen = true;
  const protocol = await connect(reader, deadline);
  transmit = (command) => {
    const sent = protocol === reader.SCARD_PROTOCOL_T0 ? withoutTrailingLe(command) : command;
    return promisify(reader.transmit).call(reader, sent, MAX_RESPONSE, protocol);
  };
  return atr;
}

function codeOf(error: Error): CardErrorCode {
  if (!cardSeen) return 'pcsc_unavailable';
  return isBusy(error) ? 'reader_busy' : 'card_removed';
}

createInterface(process.stdin)
  // A signal, because `process.exit` would wait for pcsclite's threads.
  .on('close', () => process.kill(process.pid))
  .on('line', (line) => {
    (transmit ? transmit(Buffer.from(line, 'hex')) : powerUp()).then(
      (response) => console.log(response.toString('hex')),
      (error: Error) => fail(codeOf(error), error.message),
    );
  });
