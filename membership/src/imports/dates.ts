// Ends of memberships, as people and spreadsheets write them. A time with no zone is in UTC.

import { DAY_MS } from '../time.ts';

/** How to read 01/02/2030. */
export type DateOrder = 'dmy' | 'mdy';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
/** Spreadsheets count days from the end of 1899. */
const SERIAL_OF_1970 = 25_569;
const MAX_LENGTH = 60;
const UNIX_MILLISECONDS = /^\d{13}$/;
const UNIX_SECONDS = /^\d{10}$/;
const SPREADSHEET_SERIAL = /^\d{5}(?:[.,]\d+)?$/;
/** A time at the text's end: hour, minute, second, am or pm, and the zone's hour and minute. */
const CLOCK =
  /(?:,?\s+|T)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)?$/i;

/**
 * Gives Unix milliseconds. A date with no time lasts to the end of that day, and so does a
 * spreadsheet's serial number, whose fraction is ignored.
 */
export function parseEnd(text: string, order?: DateOrder): number {
  if (text.length > MAX_LENGTH) notADate();
  if (UNIX_MILLISECONDS.test(text)) return Number(text);
  if (UNIX_SECONDS.test(text)) return Number(text) * 1000;
  if (SPREADSHEET_SERIAL.test(text)) {
    return (Number.parseInt(text, 10) - SERIAL_OF_1970 + 1) * DAY_MS;
  }
  const clock = CLOCK.exec(text);
  const [year, month, day] = readDate(text.slice(0, clock?.index), order);
  const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day));
  // `Date` would turn 31 February into a day in March.
  if (date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day) notADate();
  return date.getTime() + (clock ? timeOfDay(clock) : DAY_MS);
}

/**
 * A first number over 31 is the year. Throws if the day and the month could be swapped, unless the
 * order is `given` or the date has dots.
 */
function readDate(text: string, given?: DateOrder): [year: number, month: number, day: number] {
  // Where dates have dots, the day comes first.
  const order = given ?? (text.includes('.') ? 'dmy' : undefined);
  const numbers = (/^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ?? text.match(/\d+/g) ?? []).map(
    Number,
  );
  const [a = 0, b = 0, c = 0] = numbers;
  const words = text.toLowerCase().match(/[a-z]{3,}/g) ?? [];
  const namedMonth = MONTHS.findIndex((month) => words.some((word) => word.startsWith(month))) + 1;
  if (namedMonth && numbers.length === 2) return a > 31 ? [a, namedMonth, b] : [b, namedMonth, a];
  if (numbers.length !== 3 || /[^\d\s./-]/.test(text)) notADate();
  if (a > 31) return [a, b, c];
  if (!order && a <= 12 && b <= 12 && a !== b) {
    throw new Error('The day and the month could be either way round. Give --dates dmy or mdy.');
  }
  const isDayFirst = order ? order === 'dmy' : a > 12;
  return isDayFirst ? [c, b, a] : [c, a, b];
}

function timeOfDay([
  ,
  hour,
  minute,
  second,
  amOrPm,
  zoneHour,
  zoneMinute,
]: RegExpExecArray): number {
  if (Number(hour) > 24 || Number(minute) > 59) notADate();
  const hours = amOrPm ? (Number(hour) % 12) + (/p/i.test(amOrPm) ? 12 : 0) : Number(hour);
  const zone = zoneHour ? Number(zoneHour) * 60 + Number(`${zoneHour[0]}${zoneMinute ?? 0}`) : 0;
  const seconds = Number(second?.replace(',', '.') ?? 0);
  return Math.round(((hours * 60 + Number(minute) - zone) * 60 + seconds) * 1000);
}

function notADate(): never {
  throw new Error('Expected a date such as 2030-12-31.');
}
