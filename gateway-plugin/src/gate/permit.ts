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
  /** Ends the response so that no client can take what it got for the whole. */
  cut(): void;
}

export class Permit {
  /** The adapter sets it on admission. */
  transport: Transport | undefined;
  /** Every byte of the response is charged to each of these meters. */
  meters: readonly Meter[];
  /** Its index in `open`, or -1 once it is released. An array is cheaper here than a `Set`. */
  #index: number;

  /** The caller must first have taken a request and a stream with `session.take`. */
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

  release(): void {
    if (this.released) return;
    const last = this.open.pop() as Permit;
    if (last !== this) {
      this.open[this.#index] = last;
      last.#index = this.#index;
    }
    this.#index = -1;
    // An idle connection remembers its last permit, which must not keep that response in memory.
    this.transport = undefined;
    this.session.open--;
    this.session.returnSpareStreams();
  }

  cut(): void {
    this.transport?.cut();
    this.release();
  }
}
