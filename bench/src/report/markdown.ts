export type Cell = string | number | null | undefined;

const [THREE_DIGITS, WHOLE] = [{ maximumSignificantDigits: 3 }, { maximumFractionDigits: 0 }];

/** Rounds to a whole number from 1,000 up, and to three significant digits below that. */
export function figure(value: Cell): string {
  if (typeof value !== 'number') return value ?? '–';
  return value.toLocaleString('en-US', value >= 1000 ? WHOLE : THREE_DIGITS);
}

export function table(head: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const rules = head.map((_, i) =>
    rows.some((row) => typeof row[i] === 'number') ? '--:' : '---',
  );
  return [head, rules, ...rows].map((cells) => `| ${cells.map(figure).join(' | ')} |`).join('\n');
}

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->`, for every name. */
export function fillSections(page: string, sections: Record<string, string>): string {
  return Object.entries(sections).reduce((text, [name, content]) => {
    const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
    const [start, end] = [text.indexOf(open), text.indexOf(close)];
    if (start < 0 || end < start) throw new Error(`The page has no section ${open}.`);
    return `${text.slice(0, start)}${open}\n\n${content}\n\n${text.slice(end)}`;
  }, page);
}
