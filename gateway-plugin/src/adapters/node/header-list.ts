import type { OutgoingHttpHeader } from 'node:http';
import type { ReplyHeaders } from '../../gate/site-response.ts';

/**
 * Headers as `writeHead` takes them whole: names keep their case, and repeated ones their order.
 * `get`, `set` and `delete` need the name in lower case.
 */
export class HeaderList implements ReplyHeaders {
  /** Each name, then its value. */
  readonly flat: OutgoingHttpHeader[] = [];
  readonly #names: string[] = [];

  append(name: string, value: OutgoingHttpHeader, lowerName = name.toLowerCase()): void {
    this.#names.push(lowerName);
    this.flat.push(name, value);
  }

  keys(): string[] {
    return this.#names;
  }

  get(name: string): string | undefined {
    let joined: string | undefined;
    for (let i = this.#names.indexOf(name); i >= 0; i = this.#names.indexOf(name, i + 1)) {
      const value = `${this.flat[2 * i + 1]}`;
      joined = joined === undefined ? value : `${joined}, ${value}`;
    }
    return joined;
  }

  set(name: string, value: string): void {
    this.delete(name);
    this.append(name, value, name);
  }

  delete(name: string): void {
    for (let i = this.#names.indexOf(name); i >= 0; i = this.#names.indexOf(name, i)) {
      this.#names.splice(i, 1);
      this.flat.splice(2 * i, 2);
    }
  }
}
