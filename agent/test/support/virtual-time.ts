import { setImmediate as turn } from 'node:timers/promises';

/** Time that moves only when every request in flight has been answered. */
export class VirtualTime {
  timers = [];
  busy = 0;

  constructor(public now: number) {}

  after(milliseconds, callback) {
    const timer = { at: this.now + milliseconds, callback };
    this.timers.push(timer);
    return () => {
      this.timers = this.timers.filter((other) => other !== timer);
    };
  }

  /** Resolves once this much time has passed. Unlike `advance`, it does not move the time. */
  wait(milliseconds) {
    return new Promise((done) => this.after(milliseconds, done));
  }

  /** Holds time still while real work, such as a verification on another thread, goes on. */
  async during(work) {
    this.busy++;
    try {
      return await work();
    } finally {
      this.busy--;
    }
  }

  async settle() {
    do await turn();
    while (this.busy > 0);
  }

  /** Fires the next timer due by `limit`, and tells whether there was one. */
  async step(limit) {
    await this.settle();
    const [next] = this.timers.sort((a, b) => a.at - b.at);
    if (!next || next.at > limit) return false;
    this.timers.shift();
    this.now = Math.max(this.now, next.at);
    next.callback();
    return true;
  }

  async advance(milliseconds) {
    const end = this.now + milliseconds;
    while (await this.step(end));
    this.now = end;
  }

  /** Lets time pass until the promise settles. */
  async until(promise) {
    let done = false;
    const finish = () => {
      done = true;
    };
    promise.then(finish, finish);
    const limit = this.now + 3_600_000;
    for (await this.settle(); !done; await this.settle()) {
      if (!(await this.step(limit)) && !done) throw new Error('Still waiting after an hour');
    }
    return promise;
  }
}
