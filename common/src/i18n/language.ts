// Chooses the language for a reader. Never put the choice in a request to the auth server, where it
// would help to tell subscribers apart.

/** Browsers send a few. More would only cost time. */
const MAX_LANGUAGES = 32;

export function isLanguageTag(tag: string): boolean {
  try {
    return Intl.getCanonicalLocales(tag).length === 1;
  } catch {
    return false;
  }
}

/** The tags of an `Accept-Language` header, best first. */
export function parseAcceptLanguage(header: string | null | undefined): string[] {
  return (header ?? '')
    .split(',', MAX_LANGUAGES)
    .map((entry) => {
      const [tag = '', weight = 'q=1'] = entry.split(';').map((part) => part.trim());
      return { tag, weight: Number(weight.slice('q='.length)) };
    })
    .filter(({ tag, weight }) => weight > 0 && isLanguageTag(tag))
    .sort((a, b) => b.weight - a.weight)
    .map(({ tag }) => tag);
}

export const baseLanguage = (tag: string): string => tag.toLowerCase().replace(/-.*/, '');

/** The first wanted language that is on offer, in that region or any other. Otherwise English. */
export function chooseLanguage(wanted: readonly string[], offered: readonly string[]): string {
  for (const tag of wanted) {
    const related = offered.filter((each) => baseLanguage(each) === baseLanguage(tag));
    const found =
      related.find((each) => each.toLowerCase() === tag.toLowerCase()) ??
      related.find((each) => !each.includes('-')) ??
      related[0];
    if (found) return found;
  }
  return 'en';
}
