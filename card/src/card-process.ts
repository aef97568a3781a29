// A child process that stands for a card, and answers each line with one line: an APDU in hex with
// its response, and `reset` with the ATR. A failure is `!`, an error code and a detail.

import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { ApduChannel } from './applet-card.ts';
import { CardError, type CardErrorCode } from './errors.ts';

/** Much longer than the slowest card takes, so that only a dead one times out. */
const ANSWER_TIMEOUT_MS = 30_000;

/** The absolute path of a file in the installed `anonpass` package. */
export function inPackage(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('anonpass/package.json')), path);
}

export class CardProcess implements ApduChannel {
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #lines: AsyncIterator<string>;
  readonly #ended: Promise<void>;

  /** The child ends by itself when its input does, and so with this process at the latest. */
  constructor(program: string, args: readonly string[]) {
    this.#child = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] });
    this.#lines = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
    this.#ended = new Promise((resolve) => this.#child.on('close', () => resolve()));
    // A child that cannot start, or has died, shows as the end of its output.
    this.#child.on('error', () => {});
    this.#child.stdin.on('error', () => {});
  }

  /** Powers the card up. `failure` is the error when the process cannot run. */
  async start(failure: CardError, extraMs = 0): Promise<this> {
    try {
      await this.ask('reset', failure, extraMs);
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Sends a line and returns the answer. Throws `failure` if the process ends or stalls. */
  async ask(line: string, failure?: CardError, extraMs = 0): Promise<string> {
    this.#child.stdin.write(`${line}\n`);
    const watchdog = setTimeout(() => this.close(), ANSWER_TIMEOUT_MS + extraMs);
    const answer = await this.#lines.next();
    clearTimeout(watchdog);
    if (answer.done) throw failure ?? new CardError('card_removed');
    const [, code, detail] = /^!(\w+) (.*)/.exec(answer.value) ?? [];
    if (code) throw new CardError(code as CardErrorCode, detail);
    return answer.value;
  }

  async transmit(command: Uint8Array): Promise<Buffer> {
    return Buffer.from(await this.ask(Buffer.from(command).toString('hex')), 'hex');
  }

  /**
   * Killing the child is safe: it has nothing to save, and PC/SC resets the card when its client
   * exits.
   */
  close(): Promise<void> {
    this.#child.kill();
    return this.#ended;
  }
}
