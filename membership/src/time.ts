export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Days are in UTC, so that staff, members and the command line all name the same one. */
export function formatDay(time: number, language = 'en'): string {
  const locale = language === 'en' ? 'en-GB' : language;
  return new Date(time).toLocaleDateString(locale, { dateStyle: 'long', timeZone: 'UTC' });
}

/** The last day that a span covers. One that ends at midnight does not cover the next day. */
export function formatLastDay(endsAt: number, language?: string): string {
  return formatDay(endsAt - 1, language);
}

/** For a cell of a CSV file. */
export const isoOrEmpty = (time?: number): string =>
  time === undefined ? '' : new Date(time).toISOString();

export function formatMoment(time: number): string {
  return `${formatDay(time)}, ${new Date(time).toISOString().slice(11, 16)} UTC`;
}
