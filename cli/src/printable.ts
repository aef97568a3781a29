/**
 * Joins lines for a terminal. Control characters, with which a site's text could rewrite the
 * screen, are replaced.
 */
export function printable(lines: string[]): string {
  return lines.map((line) => line.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD')).join('\n');
}
