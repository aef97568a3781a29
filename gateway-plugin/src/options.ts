// What a publisher can set. Unknown keys are errors, since a misspelt `plans` would let everyone in.

import type { Registry } from 'prom-client';
import * as v from 'valibot';
import type { ErrorCode } from '../../common/src/errors.ts';
import { COOKIE_NAME } from '../../common/src/http.ts';
import type { LocalAuth } from '../../common/src/local-auth.ts';
import type { Logger } from '../../common/src/node/logger.ts';
import { describeIssue, id, origin, slug } from '../../common/src/schemas.ts';

/** Limits on one session, over all replicas. `Infinity` lifts one. */
export interface Budgets {
  /** Responses open at once. */
  readonly streams?: number;
  readonly bytesPerSecond?: number;
  readonly requestsPerEpoch?: number;
}

/** A session may have `burstBytes` at full speed, and the rest at `bytesPerSecond`. */
export interface Throttle {
  readonly burstBytes: number;
  readonly bytesPerSecond: number;
}

export interface GuardOptions {
  /** The session must be on one of these plans. */
  readonly plans?: readonly string[];
  /** For each attribute, the values that qualify, or `true` for any value that is shown. */
  readonly attributes?: Readonly<Record<string, readonly string[] | true>>;
  readonly throttle?: Throttle;
  /** Lets everyone through. The site shows a teaser when the request has no visitor. */
  readonly optional?: boolean;
  /** Admits only spends of this allowance, and no session. It can be combined only with `plans`. */
  readonly allowance?: string;
}

/** Where the default pages send a reader: each an http(s) URL, or a path on the site. */
export interface Links {
  readonly subscribe?: string;
  readonly extension?: string;
}

/** All that the publisher learns of an anonymous subscriber. */
export interface Visitor {
  /** Despite its type, absent behind a guard with an `allowance`, which uses no session. */
  readonly sessionId: string;
  /** The allowance from which this request was paid. */
  readonly allowance?: string;
  readonly plan: string;
  readonly attributes: Readonly<Record<string, string>>;
}

/** Why a paywall is shown, and what the guard asks for. */
export interface Refusal {
  readonly code: ErrorCode;
  readonly status: number;
  readonly message: string;
  readonly plans: readonly string[];
  readonly attributes: readonly string[];
}

export interface GateOptions {
  /** An auth server in this process, or the URL of one. */
  readonly auth: LocalAuth | string;
  /** Refuses the directory of any other service. */
  readonly serviceId?: string;
  /**
   * The in-page wallet's origin. With it, the gate keeps the site's pages off that origin even
   * before a remote directory has been fetched.
   */
  readonly walletOrigin?: string;
  /**
   * The site's cookies, such as a theme, that are kept when a reader's other cookies are cleared
   * for a new anonymous identity. They must hold no unique value.
   */
  readonly keepCookies?: readonly string[];
  /** Where replicas share sessions and budgets. Without it they stay in this process. */
  readonly redis?: string;
  readonly budgets?: Budgets;
  readonly links?: Links;
  readonly logger?: Logger;
  /** A prom-client registry to add the gate's metrics to. */
  readonly metrics?: Registry;
  /** Unix milliseconds. */
  readonly now?: () => number;
}

export interface AdapterOptions<Request, Reply> extends GateOptions {
  /** The HTML that a refused browser sees, or a function that returns or sends it. */
  readonly paywall?: string | ((request: Request, reply: Reply, refusal: Refusal) => unknown);
  /** Lets the publisher's own signed-in subscribers through. */
  readonly isSubscriber?: (request: Request) => boolean | Promise<boolean>;
}

/** These ceilings are far above any real use, yet small enough for exact arithmetic in Redis. */
const MAX_COUNT = 1e9;
const MAX_BYTES = 1e13;

/** A positive integer. Anything above `ceiling`, such as `Infinity`, is lowered to it. */
const amount = (ceiling: number) =>
  v.pipe(v.number(), v.toMaxValue(ceiling), v.integer(), v.minValue(1));

export const BudgetsSchema = v.strictObject({
  streams: v.optional(amount(MAX_COUNT)),
  bytesPerSecond: v.optional(amount(MAX_BYTES)),
  requestsPerEpoch: v.optional(amount(MAX_COUNT)),
});

const Link = v.pipe(
  v.string(),
  v.check(
    (href) => /^(?:https?:\/\/|\/(?![/\\]))\S*$/i.test(href) && URL.canParse(href, 'http://host'),
    'Expected an address such as https://news.example/join or /join',
  ),
);

export const LinksSchema = v.strictObject({
  subscribe: v.optional(Link),
  extension: v.optional(Link),
});

export const KeepCookiesSchema = v.array(
  v.pipe(
    v.string(),
    v.regex(/^[\w!#$%&'+.^`|~:@[\]-]+$/, "Expected a cookie's whole name, such as theme"),
    v.check((name) => !name.startsWith(COOKIE_NAME), "It is one of Anon-Pass's own cookies"),
  ),
);

export const GuardSchema = v.strictObject({
  optional: v.optional(v.boolean()),
  allowance: v.optional(slug),
  plans: v.optional(v.pipe(v.array(slug), v.nonEmpty())),
  attributes: v.optional(
    v.pipe(
      v.unknown(),
      // `v.record` would silently drop these keys, and the guard would then admit too many.
      v.check(
        (given) =>
          !Object.keys(given ?? {}).some((name) =>
            /^(?:constructor|prototype|__proto__)$/.test(name),
          ),
        'A guard cannot ask for an attribute named constructor or prototype',
      ),
      v.record(slug, v.union([v.literal(true), v.pipe(v.array(v.string()), v.nonEmpty())])),
    ),
  ),
  throttle: v.optional(
    v.strictObject({ burstBytes: amount(MAX_BYTES), bytesPerSecond: amount(MAX_BYTES) }),
  ),
});

export const ALLOWANCE_CONFLICT =
  'An allowance takes no attributes or throttle, and is not optional';

/** A request that is paid from an allowance has no session, which these options would need. */
export const hasNoAllowanceConflict = (guard: GuardOptions): boolean =>
  !(guard.allowance && (guard.attributes || guard.throttle || guard.optional));

const isAuth = (auth: unknown): boolean =>
  typeof auth === 'string'
    ? /^https?:\/\//i.test(auth) && URL.canParse(auth)
    : typeof (auth as Partial<LocalAuth> | undefined)?.onGrant === 'function';

export const OptionsSchema = v.strictObject({
  auth: v.custom(isAuth, 'Expected the awaited result of createAuthServer, or an http(s) URL'),
  serviceId: v.optional(id),
  walletOrigin: v.optional(origin),
  keepCookies: v.optional(KeepCookiesSchema, []),
  redis: v.optional(v.string()),
  budgets: v.optional(BudgetsSchema, {}),
  links: v.optional(LinksSchema, {}),
  logger: v.optional(v.object({ info: v.function(), warn: v.function(), error: v.function() })),
  metrics: v.optional(v.object({ registerMetric: v.function() })),
  now: v.optional(v.function()),
  paywall: v.optional(v.union([v.string(), v.function()])),
  isSubscriber: v.optional(v.function()),
});

/** Parses settings, or throws a TypeError that names `subject` and the first wrong setting. */
export function checked<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
  subject: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const fault =
    issue.expected === 'never'
      ? `${v.getDotPath(issue)}: There is no such setting.`
      : describeIssue(result.issues);
  throw new TypeError(`${subject}: ${fault}`);
}
