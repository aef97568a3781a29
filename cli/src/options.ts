import { InvalidArgumentError } from 'commander';

/** Makes a Commander parser for a flag's value. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}

/** For a count of days, seats or rows. The server checks the exact limits. */
export const count = wholeNumber(1, 1_000_000);

export const port = wholeNumber(0, 65_535);

export function httpUrl(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Expected a URL that starts with http:// or https://.');
}

/** For a flag that is repeated with NAME=VALUE. */
export function addPair(
  text: string,
  earlier: Record<string, string> = {},
): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError('Expected NAME=VALUE.');
  return { ...earlier, [name]: value };
}
