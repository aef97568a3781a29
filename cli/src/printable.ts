/** A service's own words must not reach a terminal with control characters. */
export function printable(lines: string[]): string {
  return lines.map((line) => line.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD')).join('\n');
}
