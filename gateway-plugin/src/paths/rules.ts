// Chooses the guard for a path. Servers decode and normalize paths differently, and each possible
// result is called a reading: `/free/..%2fpaid` can be read as `/paid`. A request must meet the
// guards of all its readings, so a path is open only if it is open however it is read.

import * as v from 'valibot';
import { AnonPassError } from '../../../common/src/errors.ts';
import { readingsOfTarget } from '../../../common/src/paths/readings.ts';
import { normalizePath, PathTable } from '../../../common/src/paths/table.ts';
import { distinct } from '../../../common/src/schemas.ts';
import { combineRules, type Rule } from '../gate/rules.ts';
import {
  ALLOWANCE_CONFLICT,
  type GuardOptions,
  GuardSchema,
  hasNoAllowanceConflict,
} from '../options.ts';

/** Has `prefix` (whole segments) or `path` (that path alone), and is `open` or has a guard. */
export interface PathRule extends GuardOptions {
  readonly prefix?: string;
  readonly path?: string;
  readonly open?: boolean;
}

const RulePath = v.pipe(
  v.string(),
  v.regex(/^\/[^?#;*\\]*$/, 'Expected a path such as /articles, with no wildcard or query'),
  // An invisible character that was pasted in by mistake would leave the real path unguarded.
  v.regex(
    /^[^\p{Cf}\p{Cc}]*$/u,
    'It holds an invisible character. Remove it, or percent-encode it',
  ),
  v.check(
    (path) => !path.startsWith('//') && !/\/\.+\//.test(normalizePath(path)),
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
    ({ open, plans, attributes, throttle, optional, allowance }) =>
      !(open && (plans || attributes || throttle || optional || allowance)),
    'An open path takes no plans, attributes, throttle or allowance, and is not optional',
  ),
  v.check((rule) => hasNoAllowanceConflict(rule), ALLOWANCE_CONFLICT),
);

export const PathRulesSchema = v.pipe(
  v.array(PathRuleSchema),
  v.check(
    (all) =>
      distinct(all, ({ prefix, path = '' }) => (prefix ? normalizePath(prefix) : `=${path}`)),
    'A prefix or path is listed twice',
  ),
);

export class PathRules {
  /** An undefined rule leaves its path open. */
  readonly #table: PathTable<Rule | undefined>;
  /** Whether the rule for `/` is the only one, so that no path needs to be matched. */
  readonly #hasOnlyRoot: boolean;
  readonly #rootRule: Rule | undefined;

  /** Whatever `rules` leave out needs a session on any plan. */
  constructor(rules: readonly PathRule[], makeRule: (options: GuardOptions) => Rule) {
    const hasRoot = rules.some(({ prefix }) => prefix === '/');
    const all: readonly PathRule[] = hasRoot ? rules : [...rules, { prefix: '/' }];
    this.#hasOnlyRoot = all.length === 1;
    const entries = all.map(({ prefix, path, open, ...guard }) => ({
      path: path ?? (prefix as string),
      exact: path !== undefined,
      value: open ? undefined : makeRule(guard),
    }));
    this.#table = new PathTable(entries);
    this.#rootRule = entries.find(({ path, exact }) => path === '/' && !exact)?.value;
  }

  /**
   * Returns undefined for an open path. Throws `path_ambiguous` if a target is not a path or has
   * too many readings, or if no plan could meet all of its guards.
   */
  ruleFor(...targets: readonly string[]): Rule | undefined {
    if (targets.some((target) => !target.startsWith('/')))
      throw new AnonPassError('path_ambiguous');
    if (this.#hasOnlyRoot) return this.#rootRule;
    const found = new Set<Rule | undefined>();
    for (const target of targets) {
      const readings = readingsOfTarget(target);
      if (!readings) throw new AnonPassError('path_ambiguous');
      for (const reading of readings) this.#table.collect(reading, found);
    }
    let rule: Rule | undefined;
    for (const each of found) if (each) rule = rule ? combineRules(rule, each) : each;
    if (rule?.plans?.length === 0) throw new AnonPassError('path_ambiguous');
    return rule;
  }
}
