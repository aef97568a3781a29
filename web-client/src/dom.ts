/** Creates an element. A string child becomes text, never HTML, and `false` is skipped. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'style'>> = {},
  ...children: (Node | string | false | undefined)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** A sheet made this way needs no exception in a Content-Security-Policy. */
export function addStyles(root: DocumentOrShadowRoot, css: string): CSSStyleSheet {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets.push(sheet);
  return sheet;
}

/**
 * `time` is in Unix milliseconds, by the device's clock. Rounds up, and gives 0 once it is past.
 */
export function secondsUntil(time: number): number {
  return Math.max(0, Math.ceil((time - Date.now()) / 1000));
}

/** `text`, with the seconds until that time in place of `{seconds}`. It counts while it is shown. */
export function countdown(text: string, until: number): (Node | string)[] {
  const [before = '', after = ''] = text.split('{seconds}');
  // A screen reader should not read out every second.
  const seconds = h('span', { ariaLive: 'off' }, `${secondsUntil(until)}`);
  const ticker = setInterval(() => {
    if (seconds.isConnected) seconds.replaceChildren(`${secondsUntil(until)}`);
    else clearInterval(ticker);
  }, 500);
  return [before, seconds, after];
}

/** Gives undefined in place of the error that a browser throws when storage is blocked. */
export function unlessBlocked<Result>(useStorage: () => Result): Result | undefined {
  try {
    return useStorage();
  } catch {
    return undefined;
  }
}
