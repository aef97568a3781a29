/**
 * `seen` is a mouse move or a turn of the wheel, and `touched` a click or a key. `named` is typing
 * in a password, e-mail or card field, and `typed` is typing in any other.
 */
export type Input = 'seen' | 'touched' | 'typed' | 'named';

/** What the script in a site's page tells the background. It never tells what was typed. */
export type PageMessage =
  | { page: 'shown'; url: string; back: boolean; refusedByWorker: boolean }
  | { page: 'scrolled'; url: string; scrollY: number }
  | { page: 'input'; input: Input }
  | { page: 'buckets' }
  | { page: 'ask' };

export interface Warning {
  readonly text: string;
  readonly dismiss: string;
}

export interface PageAnswer {
  /** What to say before a name is given, if the visit is an anonymous one. */
  readonly warning?: Warning;
  /** Where the page was, if the person has come back to it. */
  readonly scrollY?: number;
}
