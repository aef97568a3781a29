import { readFileSync } from 'node:fs';

/** The code blocks of one language in a page of the manual, so that tests run what it shows. */
export function examples(page, language) {
  const text = readFileSync(new URL(`../../../docs/${page}`, import.meta.url), 'utf8');
  const blocks = text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'));
  return [...blocks].map(([, code]) => code);
}

/** The first JavaScript block of a page that imports `specifier`. */
export function example(page, specifier) {
  return examples(page, 'js').find((code) => code.includes(`from '${specifier}'`));
}
