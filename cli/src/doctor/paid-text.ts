// Finds the text that only a subscriber gets, as passages of a few words, and recognizes it in any
// format. Texts are compared by their letters and digits alone, as feeds, JSON and Markdown each
// write the rest their own way. A stranger is a visitor with no session.

import { type DefaultTreeAdapterTypes, parseFragment } from 'parse5';
import { attribute, elementsIn, isHtml } from './html.ts';
import { isSuccess, loginChallengeOf, type Reply } from './probe.ts';
import type { Loads } from './visit.ts';

/** About eight words of English, which two texts hardly share by chance. */
const PASSAGE_LETTERS = 40;
const MIN_PASSAGE_LETTERS = 20;
const MAX_PASSAGES = 200;
/** Lists and feeds show about this many passages of an article's opening on purpose. */
const SUMMARY_PASSAGES = 10;
/** The notice that ends a teaser is usually shorter than this. */
const NOTICE_LETTERS = 200;

const NOT_THE_ARTICLE = /^(?:script|style|noscript|nav|header|footer|aside|dialog|button|label)$/;
const INLINE = /^(?:a|abbr|b|cite|code|del|em|i|ins|mark|q|s|small|span|strong|su[bp]|time|u)$/;
/** Chinese, Japanese and Thai put no spaces between words. */
const WORD =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]\P{L}*|[^\s\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]+\s*/gu;

const lettersOf = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '');

/** The paragraphs of a page's article, without the menus around it. */
function paragraphsOf(reply: Reply): string[] {
  if (!isHtml(reply)) return `${reply.body}`.split('\n');
  // A stack replaces recursion, which a deeply nested page would overflow.
  const pending: (DefaultTreeAdapterTypes.Node | string)[] = [
    ...elementsIn(reply, 'main'),
    ...elementsIn(reply, 'body'),
  ].slice(0, 1);
  let text = '';
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (typeof node === 'string') text += node;
    else if ('value' in node) text += node.value.replace(/\s+/g, ' ');
    else if ('tagName' in node && !NOT_THE_ARTICLE.test(node.tagName)) {
      const lineBreak = INLINE.test(node.tagName) ? [] : ['\n'];
      for (const next of [...lineBreak, ...node.childNodes.toReversed(), ...lineBreak])
        pending.push(next);
    }
  }
  return text.split('\n');
}

function* passagesOf(paragraph: string): Generator<string> {
  let [passage, letters] = ['', 0];
  for (const [word] of paragraph.matchAll(WORD)) {
    passage += word;
    letters += lettersOf(word).length;
    if (letters < PASSAGE_LETTERS) continue;
    yield passage.trim();
    [passage, letters] = ['', 0];
  }
  if (letters > 0) yield passage.trim();
}

/** The passages that every one of `having` shows, and none of `lacking`. */
function extraText(having: readonly Reply[], lacking: readonly Reply[]): string[] {
  const [first, ...others] = having.map(paragraphsOf);
  const lettersIn = (paragraphs: string[]) => lettersOf(paragraphs.join(''));
  const [otherTexts, lackingTexts] = [
    others.map(lettersIn),
    lacking.map(paragraphsOf).map(lettersIn),
  ];
  return [...new Set(first?.flatMap((paragraph) => [...passagesOf(paragraph)]))].filter(
    (passage) => {
      const letters = lettersOf(passage);
      const containsPassage = (text: string) => text.includes(letters);
      return !lackingTexts.some(containsPassage) && otherTexts.every(containsPassage);
    },
  );
}

/** Whether a page has a picture or a player that the other lacks. */
export function hasExtraMedia(page: Reply, other: Reply): boolean {
  const pathsIn = (reply: Reply) =>
    elementsIn(reply, 'img', 'audio', 'video', 'source', 'iframe').map(
      (element) => attribute(element, 'src')?.split('?')[0],
    );
  const known = new Set(pathsIn(other));
  return pathsIn(page).some((path) => !known.has(path));
}

/**
 * The text that only the subscriber gets. The stranger's second reply is ignored if it has no login
 * challenge, since a cache may have served the subscriber's page.
 */
export const paidTextOf = ({ subscriberReplies, strangerBefore, strangerAfter }: Loads): string[] =>
  extraText(
    subscriberReplies,
    loginChallengeOf(strangerAfter) ? [strangerBefore, strangerAfter] : [strangerBefore],
  );

/**
 * Whether the text that only the stranger gets is longer than both a paywall's notice and the text
 * that only the subscriber gets.
 */
export function strangerReadsMore(loads: Loads): boolean {
  const lengthOf = (passages: string[]) => lettersOf(passages.join('')).length;
  const onlyFree = extraText([loads.strangerBefore, loads.strangerAfter], loads.subscriberReplies);
  return lengthOf(onlyFree) > Math.max(NOTICE_LETTERS, lengthOf(paidTextOf(loads)));
}

/** The passages worth looking for elsewhere, spread evenly over the paid text. */
export function passagesToFind(visit: Loads): string[] {
  const long = paidTextOf(visit).filter((each) => lettersOf(each).length >= MIN_PASSAGE_LETTERS);
  // With no teaser to show what is meant to be free, assume that the opening is.
  const opening = isSuccess(visit.strangerBefore)
    ? 0
    : Math.min(SUMMARY_PASSAGES, Math.floor(long.length / 2));
  const step = Math.ceil(long.length / MAX_PASSAGES);
  return long.slice(opening).filter((_, index) => index % step === 0);
}

export const unescapeJson = (text: string): string =>
  text.replace(/\\(?:u[\da-fA-F]{4}|["\\/nrt])/g, (escaped) => JSON.parse(`"${escaped}"`));

/** Decodes each distinct HTML entity once, because starting the parser is slow. */
export function decodeEntities(text: string): string {
  const known = new Map<string, string>();
  return text.replace(/&#?\w{1,32};/g, (entity) => {
    const decoded =
      known.get(entity) ??
      (parseFragment(entity).childNodes[0] as DefaultTreeAdapterTypes.TextNode)?.value ??
      '';
    known.set(entity, decoded);
    return decoded;
  });
}

/** The passages found in `source`. It is decoded twice, as a feed escapes already escaped HTML. */
export function passagesIn(source: string, passages: readonly string[]): string[] {
  const decoded = decodeEntities(decodeEntities(unescapeJson(source)));
  const withoutMarkup = decoded.replace(/<\/?[a-z][^<>]*>|\]\([^()\s]*\)/gi, '');
  // The first form has the text of attributes, such as a description for search engines.
  const forms = [decoded, withoutMarkup].map(lettersOf);
  return passages.filter((passage) => forms.some((form) => form.includes(lettersOf(passage))));
}
