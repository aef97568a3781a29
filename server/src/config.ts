// A service's settings: everything about it but its secret seed. An epoch is the short interval at
// which a session renews itself, and a period is how long one pass lasts.

import { isIP } from 'node:net';
import * as v from 'valibot';
import { PlanAllowances } from '../../common/src/allowances.ts';
import type { Branding } from '../../common/src/branding.ts';
import { Directory, Plan } from '../../common/src/directory.ts';
import type { CustomPhrases } from '../../common/src/i18n/catalogue.ts';
import { BrandingSettings, PhraseSettings } from '../../common/src/phrases/settings.ts';
import { between, describeIssue, distinct, isOnionOrigin } from '../../common/src/schemas.ts';
import { settings, UNKNOWN_SETTING } from './settings.ts';
import { pricesNameKnownPlans, StripeSettings } from './vouchers/stripe-settings.ts';

const WEEK_SECONDS = 7 * 86_400;
export const DEFAULT_FAILURES_PER_MINUTE = 30;

/** What a publisher writes. `docs/operators/configuration.md` describes each setting. */
export interface ServiceConfig {
  readonly version?: 1;
  readonly name?: string;
  readonly origins: readonly string[];
  readonly authUrl?: string;
  readonly accountPaths?: readonly string[];
  readonly inPage?: boolean | { readonly origin?: string };
  readonly memberPages?: boolean;
  readonly branding?: Branding;
  readonly phrases?: CustomPhrases;
  readonly epochSeconds?: number;
  readonly periodSeconds?: number;
  readonly maxAhead?: number;
  readonly plans?: readonly {
    readonly id: string;
    readonly name?: string;
    readonly suite?: Plan['suite'];
    readonly attributes?: readonly { readonly name: string; readonly values: readonly string[] }[];
    readonly lockoutEpochs?: number;
    readonly allowances?: readonly { readonly name: string; readonly count: number }[];
  }[];
  readonly stripe?: StripeSettings;
  readonly ticketKeys?: readonly number[];
  readonly failuresPerMinute?: number;
  readonly trustProxy?: readonly string[];
}

const PlanSettings = v.pipe(
  settings({
    id: Plan.entries.id,
    name: v.optional(Plan.entries.name),
    suite: v.optional(Plan.entries.suite, 'keyed'),
    attributes: v.optional(
      v.array(settings({ name: v.string(), values: v.array(v.string()) })),
      [],
    ),
    lockoutEpochs: v.optional(Plan.entries.lockoutEpochs, 3),
    allowances: v.optional(PlanAllowances),
  }),
  v.transform(({ id, name = id, ...rest }) => ({ id, name, ...rest })),
);

const TrustedProxy = v.pipe(
  v.string(),
  v.check((text) => {
    const [, address = '', bits = '1'] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(text) ?? [];
    const family = isIP(address);
    return text === 'loopback' || (family !== 0 && Number(bits) <= (family === 4 ? 32 : 128));
  }, 'Expected an IP address, a range such as 10.0.0.0/8, or "loopback"'),
);

export const TrustedProxies = v.array(TrustedProxy);

/** Forgives the final slash and the capitals of an address copied from a browser. */
const Origin = v.pipe(
  v.string(),
  v.transform((text) => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    return url && url.href === `${url.origin}/` ? url.origin : text;
  }),
  Directory.entries.authUrl,
);

const Settings = v.pipe(
  settings({
    version: v.optional(v.literal(1, 'Expected 1; a newer config needs a newer Anon-Pass'), 1),
    name: v.optional(Directory.entries.name),
    origins: v.pipe(v.array(Origin), Directory.entries.origins),
    authUrl: v.optional(Origin),
    accountPaths: Directory.entries.accountPaths,
    inPage: v.optional(
      v.lazy((given) =>
        typeof given === 'object' ? settings({ origin: v.optional(Origin) }) : v.boolean(),
      ),
    ),
    memberPages: Directory.entries.memberPages,
    branding: v.optional(BrandingSettings),
    phrases: v.optional(PhraseSettings),
    epochSeconds: v.optional(Directory.entries.epochSeconds, 15),
    periodSeconds: v.optional(between(1, 366 * 86_400)),
    maxAhead: v.optional(Directory.entries.maxAhead, 4),
    plans: v.optional(
      v.pipe(
        v.array(PlanSettings),
        // Only check against the directory's schema. Parsing with it would drop the plans'
        // allowances.
        v.rawCheck(({ dataset, addIssue }) => {
          if (!dataset.typed) return;
          const { issues = [] } = v.safeParse(Directory.entries.plans, dataset.value);
          for (const { message, path } of issues) addIssue({ message, path });
        }),
      ),
      [{ id: 'standard', name: 'Standard' }],
    ),
    stripe: v.optional(StripeSettings),
    ticketKeys: v.optional(
      v.pipe(
        v.array(between(1, 1_000_000)),
        v.nonEmpty(),
        v.maxLength(4),
        v.check((all) => distinct(all, Number), 'A number is listed twice'),
      ),
      [1],
    ),
    failuresPerMinute: v.optional(between(0, 1_000_000), DEFAULT_FAILURES_PER_MINUTE),
    trustProxy: v.optional(TrustedProxies, []),
  }),
  v.forward(
    v.check(
      ({ periodSeconds = 0, epochSeconds }) => periodSeconds % epochSeconds === 0,
      'A period must be a whole number of epochs',
    ),
    ['periodSeconds'],
  ),
  v.forward(
    v.check(
      ({ plans, maxAhead }) => plans.every((plan) => plan.lockoutEpochs <= maxAhead + 1),
      "Must be at least a plan's lockoutEpochs less one",
    ),
    ['maxAhead'],
  ),
  v.forward(
    v.check(
      ({ inPage, origins }) =>
        typeof inPage !== 'object' || !origins.some((each) => each === inPage.origin),
      "The wallet's origin must not be one of the site's",
    ),
    ['inPage'],
  ),
  v.forward(
    v.check(
      ({ stripe, plans }) => pricesNameKnownPlans(stripe, plans),
      'A price names a plan that is not in plans',
    ),
    ['stripe'],
  ),
  v.transform(({ version, name, origins, authUrl, epochSeconds, periodSeconds, ...rest }) => {
    // Readers without Tor must be able to reach the auth URL.
    const site = origins.find((each) => !isOnionOrigin(each)) ?? (origins[0] as string);
    return {
      version,
      name: name ?? new URL(site).hostname.slice(0, 100),
      origins,
      authUrl: authUrl ?? site,
      epochSeconds,
      periodSeconds: periodSeconds ?? Math.round(WEEK_SECONDS / epochSeconds) * epochSeconds,
      ...rest,
    };
  }),
);

/** Checked, and with every default filled in. */
export type Config = v.InferOutput<typeof Settings>;

/** `source` names where the settings came from, for the message. */
export function parseConfig(input: unknown, source = 'The config'): Config {
  const result = v.safeParse(Settings, input, { abortEarly: false });
  if (result.success) return result.output;
  // Report an unknown setting first, because a misspelt name also makes the right one missing.
  const first =
    result.issues.find(({ message }) => message === UNKNOWN_SETTING) ?? result.issues[0];
  throw new Error(`${source} is wrong at ${describeIssue([first])}`);
}
