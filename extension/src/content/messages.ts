export type Input = 'seen' | 'touched' | 'typed' | 'named';

/** What the script in a site's page tells the background. It never tells what was typed. */
export type PageMessage =
  | { page: 'shown'; url: string; back: boolean; refusedByWorker: boolean }
  | { page: 'scrolled'; url: string; scrollY: number }
  | { page: 'input'; input: Input }
  | { page: 'ask' };

export interface PageAnswer {
  readonly anonymous: boolean;
  /** Where the page was, if the person has come back to it. */
  readonly scrollY?: number;
}
