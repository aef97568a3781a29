// What each platform's export says about who has paid, and until when. Headings and statuses are
// written here in lower case with no spaces or punctuation, as `simplify` leaves them.

import { isNo, isYes, quote, simplify } from './words.ts';

export interface Cells {
  /** The cell under a heading. It is empty if the file has no such column. */
  cell(heading: string): string;
  hasColumn(heading: string): boolean;
  /** The cells of the fields that the file has a column for, such as `status` and `end`. */
  readonly fields: Readonly<Record<string, string>>;
}

export type PaymentStatus =
  | { readonly kind: 'skip'; readonly reason: string }
  | {
      /**
       * `renewing`: a payment is due at the end, so grace is added. `fixed`: the end is final.
       * `leaving`: the same, and with no end in the row there is no time left. `unclear`: the row
       * can't be judged unless its end has passed.
       */
      readonly kind: 'renewing' | 'fixed' | 'leaving' | 'lifetime' | 'unclear';
      /** The text of the date to use in place of the row's `end` field. */
      readonly end?: string;
      readonly reason?: string;
    };

export interface Format {
  readonly name: string;
  /** A file with all the headings of any one list is in this format. */
  readonly signatures: readonly (readonly string[])[];
  /** In place of the usual headings of these fields. */
  readonly headings?: Readonly<Record<string, readonly string[]>>;
  /**
   * `tiers`: every row that is taken has paid, so any tier will do for a service with one plan.
   * `prices`: Stripe's price ids. Otherwise a level may be free, and each needs a plan.
   */
  readonly plans?: 'tiers' | 'prices';
  /** A member may have several rows, of which the one that ends last counts. */
  readonly repeats?: boolean;
  /** Why the file as a whole can't be used. */
  readonly unusable?: string;
  paymentStatus(row: Cells): PaymentStatus;
}

const skip = (reason: string): PaymentStatus => ({ kind: 'skip', reason });
const FREE = skip('They pay nothing.');
const NOT_ACTIVE = skip('Its status is not active.');

const PAYING =
  /^(?:active|activepatron|trial|trialing|freetrial|intrial|pastdue|paid|complete|current)$/;
const COMPLIMENTARY = /^(?:comp|comped|complimentary|gift|gifted)$/;
const LEAVING = /^(?:cancell?ed|pendingcancel(?:lation)?|notrenewing|nonrenewing|paused)$/;
const GONE =
  /^(?:expired|inactive|ended|lapsed|unpaid|free|refunded|failed|pending|none|disabled|incomplete.*|(?:former|declined)patron)$/;

/** Reads a status cell. `paying` is the result for a paying member, and for a missing column. */
function byStatus(status: string | undefined, paying: 'renewing' | 'fixed'): PaymentStatus {
  if (status === undefined || isYes(status) || PAYING.test(simplify(status))) {
    return { kind: paying };
  }
  if (COMPLIMENTARY.test(simplify(status))) return { kind: 'fixed' };
  if (LEAVING.test(simplify(status))) return { kind: 'leaving' };
  if (isNo(status) || GONE.test(simplify(status)))
    return skip(`Its status ${quote(status)} is not active.`);
  return unexpected('status', status, 'active, trialing, cancelled, expired, true or false');
}

function unexpected(field: string, text: string, examples: string): never {
  throw new Error(`${field} ${quote(text)}: Expected one such as ${examples}.`);
}

function readBoolean(field: string, text: string): boolean {
  if (isYes(text) || isNo(text) || !text) return isYes(text);
  return unexpected(field, text, 'true or false');
}

/** Substack's "plan" and "type" say how a member pays, not what they may read. */
function bySubstackType(type: string): PaymentStatus {
  if (/^(?:free|author|contributor|)$/.test(type)) return FREE;
  if (type === 'lifetime') return { kind: 'lifetime' };
  if (/comp|gift|trial/.test(type)) return { kind: 'fixed' };
  if (/paid|month|year|annual|found|subscri|group|other/.test(type)) return { kind: 'renewing' };
  return unexpected('type', type, 'paid, comp, gift or free');
}

const SUBSTACK_LIST: Format = {
  name: "Substack's e-mail list",
  signatures: [['email', 'activesubscription']],
  headings: { status: ['activesubscription'], plan: ['plan'] },
  plans: 'tiers',
  repeats: true,
  paymentStatus({ fields, cell }) {
    if (!readBoolean('status', fields.status ?? '')) return FREE;
    const type = simplify(cell('plan'));
    return /^(?:free|lifetime)$|comp|gift/.test(type) ? bySubstackType(type) : { kind: 'renewing' };
  },
};

const SUBSTACK_SUBSCRIBERS: Format = {
  name: "Substack's subscribers",
  signatures: [
    ['email', 'type', 'stripeconnectedcustomerid'],
    ['email', 'type', 'stripeplan'],
    ['email', 'type', 'paidupgradedate'],
  ],
  headings: { status: ['type'], plan: ['type'] },
  plans: 'tiers',
  repeats: true,
  paymentStatus({ fields, cell }) {
    const paymentStatus = bySubstackType(simplify(fields.status ?? ''));
    return paymentStatus.kind === 'renewing' && cell('canceldate')
      ? { kind: 'leaving' }
      : paymentStatus;
  },
};

const GHOST: Format = {
  name: "Ghost's members",
  signatures: [['email', 'complimentaryplan']],
  headings: { id: ['stripecustomerid'], plan: ['tiers', 'products'], status: [] },
  plans: 'tiers',
  paymentStatus({ fields, cell }) {
    if (cell('deletedat')) return skip('They were deleted.');
    if (readBoolean('complimentary_plan', cell('complimentaryplan'))) return { kind: 'fixed' };
    // A member who has stopped paying keeps their Stripe id, and loses their tier.
    if (fields.plan === undefined && cell('stripecustomerid')) {
      return { kind: 'unclear', reason: 'With no "tiers" column, they may have stopped paying.' };
    }
    return /^(?:free|)$/.test(simplify(fields.plan ?? '')) ? FREE : { kind: 'renewing' };
  },
};

/** Its "status" says whether they get the newsletter, which a payer may have turned off. */
const BEEHIIV: Format = {
  name: "beehiiv's subscribers",
  signatures: [
    ['email', 'apisubscriptionid'],
    ['email', 'freetier'],
    ['email', 'subscriptiontier'],
    ['email', 'status', 'tier', 'createdat', 'stripecustomerid'],
  ],
  headings: { id: ['stripecustomerid'], plan: ['tier', 'subscriptiontier'], status: [] },
  plans: 'tiers',
  paymentStatus({ fields, cell, hasColumn }) {
    const paying = (pays: boolean): PaymentStatus => (pays ? { kind: 'renewing' } : FREE);
    if (fields.plan !== undefined) return paying(!/^(?:free|)$/.test(simplify(fields.plan)));
    if (hasColumn('premium')) return paying(readBoolean('premium', cell('premium')));
    if (cell('freetier')) return paying(!readBoolean('Free Tier', cell('freetier')));
    return { kind: 'unclear', reason: 'Nothing says whether they pay. Export their tier too.' };
  },
};

const PATREON: Format = {
  name: "Patreon's members",
  signatures: [['email', 'patronstatus']],
  headings: { end: ['nextchargedate', 'accessexpiration'] },
  plans: 'tiers',
  paymentStatus({ fields, cell }) {
    if (isYes(cell('freemember')) && !cell('accessexpiration')) return FREE;
    if (/^(?:refunded|fraud)/.test(simplify(cell('lastchargestatus')))) {
      return skip('Their last payment was taken back.');
    }
    if (cell('accessexpiration')) return { kind: 'leaving', end: cell('accessexpiration') };
    return fields.status ? byStatus(fields.status, 'renewing') : FREE;
  },
};

const STRIPE_SUBSCRIPTIONS: Format = {
  name: "Stripe's subscriptions",
  signatures: [['customerid', 'status', 'currentperiodend']],
  plans: 'prices',
  repeats: true,
  paymentStatus({ fields, cell, hasColumn }) {
    const status = simplify(fields.status ?? '');
    if (cell('endedat') || status === 'paused') return NOT_ACTIVE;
    // Stripe moves the period on before it is paid for.
    if (status === 'pastdue' && hasColumn('currentperiodstart')) {
      return { kind: 'renewing', end: cell('currentperiodstart') };
    }
    if (LEAVING.test(status)) {
      const reason =
        'It was cancelled before its period ended, perhaps unpaid or refunded. ' +
        'To give the rest of the period, change its status to active.';
      return { kind: 'unclear', reason };
    }
    return byStatus(fields.status, isYes(cell('cancelatperiodend')) ? 'fixed' : 'renewing');
  },
};

const MEMBERPRESS_TRANSACTIONS: Format = {
  name: "MemberPress's transactions",
  signatures: [['useremail', 'productname', 'transnum', 'expiresat']],
  headings: { plan: ['productname'] },
  repeats: true,
  paymentStatus({ fields, cell }) {
    const paymentStatus = byStatus(fields.status, Number(cell('subid')) ? 'renewing' : 'fixed');
    const forLife = paymentStatus.kind !== 'skip' && fields.end?.startsWith('0000-00-00');
    return forLife ? { kind: 'lifetime' } : paymentStatus;
  },
};

const PAID_MEMBERSHIPS_PRO: Format = {
  name: "Paid Memberships Pro's members",
  signatures: [['email', 'membership', 'cycleperiod', 'joined']],
  headings: { end: ['expires', 'ended', 'nextpaymentdate'] },
  repeats: true,
  paymentStatus({ fields, cell, hasColumn }) {
    if (hasColumn('ended')) return skip('They are in the list of old members.');
    if (/\d/.test(fields.end ?? '') && hasColumn('expires')) return { kind: 'fixed' };
    return { kind: 'renewing', end: cell('nextpaymentdate') };
  },
};

const RESTRICT_CONTENT_PRO: Format = {
  name: "Restrict Content Pro's memberships",
  signatures: [['useremail', 'membershiplevelname', 'expirationdate']],
  headings: { plan: ['membershiplevelname'] },
  repeats: true,
  paymentStatus({ fields, cell }) {
    const paymentStatus = byStatus(fields.status, isYes(cell('autorenew')) ? 'renewing' : 'fixed');
    if (paymentStatus.kind === 'skip' || simplify(fields.end ?? '') !== 'none')
      return paymentStatus;
    return paymentStatus.kind === 'leaving' ? NOT_ACTIVE : { kind: 'lifetime' };
  },
};

const WOOCOMMERCE_MEMBERSHIPS: Format = {
  name: "WooCommerce Memberships' members",
  signatures: [['memberemail', 'membershipplan', 'membershipexpiration']],
  headings: { end: ['membershipexpiration'] },
  repeats: true,
  paymentStatus({ fields, cell }) {
    const status = simplify(fields.status ?? '').replace(/^wcm/, '');
    // Here "pending" is a cancellation that waits for the paid time to end.
    if (status === 'pending') return { kind: 'leaving' };
    if (status === 'delayed') return skip('It has not begun.');
    return byStatus(status, cell('subscriptionid') ? 'renewing' : 'fixed');
  },
};

/** An export that names people but not their paid time, and the one to make in its place. */
function wrongExport(name: string, signature: string[], better: string): Format {
  const unusable = `It holds ${name}, with no dates of paid time. Export ${better} instead.`;
  return { name, signatures: [signature], unusable, paymentStatus: () => NOT_ACTIVE };
}

const FORMATS = [
  SUBSTACK_LIST,
  SUBSTACK_SUBSCRIBERS,
  GHOST,
  BEEHIIV,
  PATREON,
  STRIPE_SUBSCRIPTIONS,
  MEMBERPRESS_TRANSACTIONS,
  PAID_MEMBERSHIPS_PRO,
  RESTRICT_CONTENT_PRO,
  WOOCOMMERCE_MEMBERSHIPS,
  wrongExport("Stripe's customers", ['email', 'totalspend', 'paymentcount'], 'the subscriptions'),
  wrongExport("MemberPress's members", ['email', 'activetxncount'], 'the transactions'),
];

const RENEWAL_DATES = ['currentperiodend', 'renewaldate', 'nextchargedate', 'nextpaymentdate'];

export const PLAIN_LIST: Format = {
  name: 'a list of members',
  signatures: [],
  paymentStatus({ fields, cell }) {
    const renews = fields.end && RENEWAL_DATES.some((heading) => cell(heading) === fields.end);
    return byStatus(fields.status, renews ? 'renewing' : 'fixed');
  },
};

export function recognise(headings: readonly string[]): Format {
  const fits = (signature: readonly string[]) => signature.every((each) => headings.includes(each));
  return FORMATS.find(({ signatures }) => signatures.some(fits)) ?? PLAIN_LIST;
}
