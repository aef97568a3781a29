// Chooses the guard for a path. A request must meet the guard of every way in which its path can be
// read, so a path is open only if it is open however it is read.

import { unescape as percentDecode } from 'node:querystring';
import * as v from 'valibot';
import { AnonPassError } from '../../../common/src/errors.ts';
import { distinct } from '../../../common/src/schemas.ts';
import { both, type Rule } from '../gate/rules.ts';
import { type GuardOptions, GuardSchema } from '../options.ts';
import { foldCase, readingsOfTarget } from './readings.ts';

/** Has `prefix` (whole segments) or `path` (that path alone), and is `open` or has a guard. */
export interface PathRule extends GuardOptions {
  readonly prefix?: string;
  readonly path?: string;
  readonly open?: boolean;
}

const withSlash = (path: string): string => (path.endsWith('/') ? path : `${path}/`);
const fold = (path: string): string => withSlash(foldCase(path));
export const plainest = (path: string): string =>
  fold(percentDecode(path).normalize('NFKC').replace(/\/+/g, '/'));

const RulePath = v.pipe(
  v.string(),
  v.regex(/^\/[^?#;*\\]*$/, 'Expected a path such as /articles, with no wildcard or query'),
  // Pasted in unseen, one would leave the real path without its guard.
  v.regex(
    /^[^\p{Cf}\p{Cc}]*$/u,
    'It holds an invisible character. Remove it, or percent-encode it',
  ),
  v.check(
    (path) => !path.startsWith('//') && !/\/\.+\//.test(plainest(path)),
    'Expected a path with no . or .. in it, and one slash at its start',
  ),
);

const PathRuleSchema = v.pipe(
  v.strictObject({
    prefix: v.optional(RulePath),
    path: v.optional(RulePath),
    open: v.optional(v.boolean()),
    ...GuardSchema.entries,
  }),
  v.check(
    ({ prefix, path }) => (prefix === undefined) !== (path === undefined),
    'Expected either a prefix or a path',
  ),
  v.check(
    ({ open, plans, attributes, throttle, optional }) =>
      !(open && (plans || attributes || throttle || optional)),
    'An open path takes no plans, attributes or throttle, and is not optional',
  ),
);

export const PathRulesSchema = v.pipe(
  v.array(PathRuleSchema),
  v.check(
    (all) => distinct(all, ({ prefix, path = '' }) => (prefix ? plainest(prefix) : `=${path}`)),
    'A prefix or path is listed twice',
  ),
);

interface Entry {
  readonly exact: boolean;
  /** As a browser sends it, and decoded. Every site takes these for the entry's own path. */
  readonly spellings: readonly string[];
  readonly folded: string;
  /** Undefined leaves it open. */
  readonly rule: Rule | undefined;
}

export class PathRules {
  /** The most specific first, and so the root last. */
  readonly #entries: Entry[];

  /** Whatever `rules` leave out needs a session on any plan. */
  constructor(rules: readonly PathRule[], makeRule: (options: GuardOptions) => Rule) {
    const hasRoot = rules.some(({ prefix }) => prefix === '/');
    const all: readonly PathRule[] = hasRoot ? rules : [...rules, { prefix: '/' }];
    this.#entries = all
      .map(({ prefix, path, open, ...guard }) => {
        const sent = new URL(path ?? withSlash(prefix as string), 'http://host').pathname;
        return {
          exact: path !== undefined,
          spellings: [sent, percentDecode(sent)],
          folded: plainest(sent),
          rule: open ? undefined : makeRule(guard),
        };
      })
      .sort((one, other) => other.folded.length - one.folded.length || +other.exact - +one.exact);
  }

  /** Undefined means that it is open. Throws if no session could meet all of its guards. */
  ruleFor(...targets: readonly string[]): Rule | undefined {
    const rules = new Set<Rule>();
    for (const target of targets) {
      if (!target.startsWith('/')) throw new AnonPassError('path_ambiguous');
      const readings = this.#entries.length === 1 ? ['/'] : readingsOfTarget(target);
      if (!readings) throw new AnonPassError('path_ambiguous');
      for (const reading of readings) this.#collect(reading, rules);
    }
    const rule = rules.size > 0 ? [...rules].reduce(both) : undefined;
    if (rule?.plans?.length === 0) throw new AnonPassError('path_ambiguous');
    return rule;
  }

  /** A site may ignore case and a final slash, so only the very spelling ends the search. */
  #collect(reading: string, rules: Set<Rule>): void {
    const [slashed, folded] = [withSlash(reading), fold(reading)];
    for (const entry of this.#entries) {
      const surely = entry.exact
        ? entry.spellings.includes(reading)
        : entry.spellings.some((spelling) => slashed.startsWith(spelling));
      const maybe = entry.exact ? folded === entry.folded : folded.startsWith(entry.folded);
      if (entry.rule && (surely || maybe)) rules.add(entry.rule);
      if (surely) return;
    }
  }
}
