// Counts a site's requests in flight, so that an identity ends only when nothing is using it.

export class Activity {
  #active = 0;
  #whenIdle: (() => void)[] = [];
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly idleMs: number | undefined,
    private readonly onLongIdle: () => void,
  ) {}

  get isBusy(): boolean {
    return this.#active > 0;
  }

  /** Counts a request. Call the returned function once, when the request is over. */
  begin(): () => void {
    this.#active++;
    clearTimeout(this.#timer);
    return () => {
      if (--this.#active > 0) return;
      if (this.idleMs !== undefined && Number.isFinite(this.idleMs))
        this.#timer = setTimeout(this.onLongIdle, this.idleMs).unref();
      for (const resume of this.#whenIdle.splice(0)) resume();
    };
  }

  /** Resolves at a moment when no request is in flight. */
  async idle(): Promise<void> {
    while (this.isBusy) await new Promise<void>((resume) => this.#whenIdle.push(resume));
  }
}
