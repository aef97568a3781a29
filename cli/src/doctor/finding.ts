export interface Finding {
  /**
   * `warn` is for what may be harmless or intended. `skip` is for what could not be checked, which
   * must not be reported as healthy.
   */
  readonly verdict: 'ok' | 'fault' | 'warn' | 'skip';
  readonly says: string;
  /** How to mend it, or to get it checked. */
  readonly next?: string;
}

export const skip = (says: string, next?: string): Finding => ({ verdict: 'skip', says, next });

export const fault = (says: string, next: string): Finding => ({ verdict: 'fault', says, next });

export const warn = (says: string, next: string): Finding => ({ verdict: 'warn', says, next });

/** The start of a passage, to stand inside a finding's own sentence. */
export const quote = (passage: string): string =>
  `"${passage.slice(0, 80).replace(/[.,;:]$/, '')}"`;

/** Drops the empty entries. If none is left, returns one `ok` finding that says `says`. */
export function findingsOrOk(
  findings: readonly (Finding | false | undefined)[],
  says: string,
): Finding[] {
  const found = findings.filter((finding): finding is Finding => Boolean(finding));
  return found.length > 0 ? found : [{ verdict: 'ok', says }];
}
