// Permission to send one response: from its admission until its last byte is out or its session lapses.

import type { Visitor } from '../options.ts';
import type { Meter } from '../sessions/meter.ts';
import type { Session } from '../sessions/session.ts';
import type { Rule } from './rules.ts';

/**
 * The connection or stream that carries a response. An `AbortSignal` would do the same job, but
 * creating one costs more than the whole admission.
 */
export interface Transport {
  /** Whether the client has disconnected with no `close` event. It is checked once an epoch. */
  readonly gone: boolean;
  /** Aborts the response in such a way that the client can tell that it is incomplete. */
  cut(): void;
}

export class Permit {
  /** The adapter sets it on admission. */
  transport: Transport | undefined;
  /** The bandwidth limiters that every byte of the response is charged to. */
  meters: readonly Meter[];
  /** Its index in `open`, or -1 once it is released. An array is cheaper here than a `Set`. */
  #index: number;

  /**
   * `open` lists the permits of all responses in flight, and this one adds itself. The caller must
   * first have counted the request against the session's budgets with `session.takeFromLease`.
   */
  constructor(
    private readonly open: Permit[],
    readonly session: Session,
    public visitor: Visitor,
    public rule: Rule,
  ) {
    this.#index = open.push(this) - 1;
    this.meters = session.meters(rule.throttles);
  }

  get released(): boolean {
    return this.#index < 0;
  }

  /** Applies the combined rule when the request passes another guard. */
  tighten(visitor: Visitor, rule: Rule): void {
    this.visitor = visitor;
    this.rule = rule;
    this.meters = this.session.meters(rule.throttles);
  }

  /** Call when the response has ended, so that it no longer counts against the session's budget. */
  release(): void {
    if (this.released) return;
    // Moving the last permit into this one's place removes it in constant time.
    const last = this.open.pop() as Permit;
    if (last !== this) {
      this.open[this.#index] = last;
      last.#index = this.#index;
    }
    this.#index = -1;
    // An idle connection remembers its last permit, which must not keep that response in memory.
    this.transport = undefined;
    this.session.openResponses--;
    this.session.returnSpareStreams();
  }

  /** Aborts the response, as when its session has run out. */
  cut(): void {
    this.transport?.cut();
    this.release();
  }
}
