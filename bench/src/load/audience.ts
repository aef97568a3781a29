// People who listen to song after song, each with a session and a connection of their own.

import { setTimeout as sleep } from 'node:timers/promises';
import { ROUTES } from '../product.ts';
import { Connection, type Pool } from './connections.ts';
import type { Member } from './crowd.ts';
import { expectStatus, get, post, present, ticketIn } from './exchanges.ts';
import type { Message } from './subscribers.ts';
import { between, type Timetable } from './timetable.ts';

/** 32 kbit/s, as in the paper. */
const SONG_BYTES_PER_MS = 4;
/** Far shorter than real songs, so that many begin and end within a run. */
const SONG_MS = { shortest: 20_000, longest: 40_000 };
const RETRY_MS = 1000;
const MAX_TRIES = 3;

export class Audience {
  readonly counts = { joined: 0, grants: 0, retries: 0, sessionsLost: 0 };
  readonly songs = { begun: 0, finished: 0, failed: 0, paused: 0 };
  readonly grantMs: number[] = [];
  readonly #streams = new Set<Connection>();
  #over = false;

  constructor(
    private readonly auth: Pool,
    private readonly gateway: { readonly pool: Pool; readonly port: number },
    /** Milliseconds since the run began, which is the clock of the timetables. */
    readonly elapsed: () => number,
  ) {}

  async attend({ cookie, messages }: Member, { times }: Timetable): Promise<void> {
    for (const [i, message] of messages.entries()) {
      await this.#until(times[i] as number);
      if (this.#over) return;
      if (!(await this.#obtainTicket(message)))
        return void (this.#over || this.counts.sessionsLost++);
      if (i === 0) void this.#listen(cookie);
    }
  }

  /** Songs that are still playing count as neither finished nor failed. */
  leave(): void {
    this.#over = true;
    for (const stream of this.#streams) stream.close();
  }

  #until(time: number): Promise<void> {
    return sleep(Math.max(0, time - this.elapsed()), undefined, { ref: false });
  }

  /** Sends a login or re-up, and takes its ticket to the gateway. False if every try fails. */
  async #obtainTicket(message: Message): Promise<boolean> {
    const start = this.elapsed();
    for (let tries = 1; ; tries++) {
      try {
        const ticket = ticketIn(await this.auth.send(present(message)), message);
        expectStatus(await this.gateway.pool.send(post(ROUTES.ticket, ticket)), 204);
        this.counts.grants++;
        this.grantMs.push(this.elapsed() - start);
        return true;
      } catch {
        if (this.#over || tries === MAX_TRIES) return false;
        this.counts.retries++;
        await sleep(RETRY_MS);
      }
    }
  }

  async #listen(cookie: string): Promise<void> {
    if (this.#over) return;
    const stream = new Connection(this.gateway.port);
    this.#streams.add(stream);
    this.counts.joined++;
    try {
      while (!this.#over) await this.#play(stream, cookie);
    } catch {
      if (!this.#over) this.songs.failed++;
    }
  }

  /** Playing starts with the first byte, and pauses if it catches up with the download. */
  async #play(stream: Connection, cookie: string): Promise<void> {
    const lengthMs = Math.round(between(SONG_MS.shortest, SONG_MS.longest));
    const bytes = lengthMs * SONG_BYTES_PER_MS;
    let [startedAt, buffered, paused] = [0, 0, false];
    stream.onProgress = (received) => {
      const now = this.elapsed();
      if (buffered === 0) startedAt = now;
      else if (!paused && (now - startedAt) * SONG_BYTES_PER_MS > buffered) {
        paused = true;
        this.songs.paused++;
      }
      buffered = received;
    };
    this.songs.begun++;
    expectStatus(await stream.send(get(`/song/${bytes}`, cookie)), 200, bytes);
    this.songs.finished++;
    await this.#until(startedAt + lengthMs);
  }
}
