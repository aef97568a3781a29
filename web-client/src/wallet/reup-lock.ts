// Only the tab that holds this Web Lock sends re-ups, the messages that extend the session at a
// random moment in each epoch. If each tab drew its own moment, the earliest of them would tell the
// server how many tabs are open.

import { isLockHeld, sharedLock, untilAborted } from '../device.ts';
import type { LockPriority } from '../policy/state.ts';

const LOCK = 'anonpass-keeper';
const PLAYING_LOCK = 'anonpass-playing';

export class ReupLock {
  private priority: LockPriority = 'none';
  private held = false;
  private request?: AbortController;
  private readonly holdPlaying = sharedLock(PLAYING_LOCK);

  constructor(private readonly onChange: (held: boolean) => void) {}

  /**
   * A playing tab takes the lock from any other, and a visible tab does so unless one is playing. A
   * hidden tab only queues for it.
   */
  async setPriority(priority: LockPriority): Promise<void> {
    this.priority = priority;
    this.holdPlaying(priority === 'playing');
    if (priority === 'none') return this.release();
    const { pending = [] } = await navigator.locks.query();
    const steals =
      priority === 'playing' || (priority === 'visible' && !(await isLockHeld(PLAYING_LOCK)));
    if (priority !== this.priority) return;
    // A hidden tab may be frozen at any moment, so it lets the others go first.
    const givesWay = priority === 'hidden' && pending.some(({ name }) => name === LOCK);
    if (this.held ? givesWay : steals || !this.request) this.requestLock(steals);
  }

  private release(): void {
    this.request?.abort();
    this.request = undefined;
    this.setHeld(false);
  }

  private setHeld(held: boolean): void {
    if (held === this.held) return;
    this.held = held;
    this.onChange(held);
  }

  private requestLock(steal: boolean): void {
    this.release();
    this.request = new AbortController();
    const { signal } = this.request;
    const hold = (): Promise<unknown> | undefined => {
      if (!signal.aborted) this.setHeld(true);
      return untilAborted(signal);
    };
    navigator.locks.request(LOCK, steal ? { steal } : { signal }, hold).catch((error: Error) => {
      // Another tab stole the lock. Queue up to get it back when that tab releases it.
      if (!signal.aborted && error.name === 'AbortError') this.requestLock(false);
    });
  }
}
