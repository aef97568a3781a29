// One tab at a time re-ups, or the earliest of several random moments would tell how many are open.
// The tab last used takes the turn, since a phone freezes the others.

const LOCK = 'anonpass-keeper';

export class Turn {
  held = false;
  private claim?: AbortController;

  constructor(private readonly onChange: () => void) {}

  take(): void {
    if (this.held) return;
    this.request(true);
    this.held = true;
  }

  release(): void {
    this.claim?.abort();
    this.held = false;
  }

  private request(steal: boolean): void {
    this.release();
    this.claim = new AbortController();
    const { signal } = this.claim;
    const hold = async (): Promise<void> => {
      if (signal.aborted) return;
      this.held = true;
      if (!steal) this.onChange();
      await new Promise((released) => signal.addEventListener('abort', released));
    };
    navigator.locks.request(LOCK, steal ? { steal } : { signal }, hold).catch(() => {
      if (signal.aborted) return;
      // Another tab took it. This one has it back when that one lets go.
      this.request(false);
      this.onChange();
    });
  }
}
