// Codes are part of the wire format: add to them, never rename one.

const ERRORS = {
  // Any request
  malformed_message: [400, 'The message could not be read. Update the client and try again.'],
  unsupported_version: [400, 'The message is of an unknown version. Update the client or server.'],
  not_found: [404, 'There is nothing at this address. Check the URL.'],
  request_timeout: [408, 'The request did not arrive in time. Send it again.'],
  message_too_large: [413, 'The request is larger than this route accepts.'],
  unsupported_media_type: [415, 'Send the content type that this route documents.'],
  too_many_attempts: [429, 'Too many attempts failed. Wait a minute and try again.'],
  internal_error: [500, 'The server failed. Try again shortly.'],
  store_unavailable: [503, 'The service cannot reach its store. Try again shortly.'],
  stopping: [503, 'This server is stopping. Try again shortly.'],
  overloaded: [503, 'The service is busy. Try again shortly.'],

  // Registration
  voucher_unknown: [404, 'This voucher code is not known. Check it against your receipt.'],
  voucher_expired: [410, 'This voucher has run out. Renew it with the publisher.'],
  voucher_cancelled: [410, 'This voucher was cancelled. Contact the publisher.'],
  no_seats_left: [
    409,
    'This voucher is on as many devices as it allows. Ask the publisher to free one.',
  ],
  period_not_covered: [403, 'The voucher does not cover that plan and period.'],
  pass_already_issued: [409, 'This seat already has another pass for that period.'],

  // Billing
  admin_token_required: [401, 'Send the admin token as a bearer token.'],
  order_invalid: [400, 'Correct it and try again.'],
  order_unknown: [404, 'No voucher was minted for this order id. Check it, or mint one.'],
  order_conflict: [
    409,
    'This order id has a voucher on other terms. Change the order, or use a new id.',
  ],
  overlap_in_force: [409, 'Wait until then, or have a person force a second overlap.'],

  // Login, re-up and scan
  key_unknown: [400, 'The service has no such key. Fetch its directory again.'],
  epoch_out_of_range: [
    400,
    "The message is stale or too far ahead. Ask for the service's time again.",
  ],
  proof_invalid: [403, 'The proof does not verify.'],
  pass_in_use: [409, 'This subscription is in use on another device. Try again in a moment.'],
  session_contested: [409, 'Another device asked for this subscription. Choose where to continue.'],
  session_unknown: [409, 'The service does not know this session. Log in again.'],

  // Allowances
  spend_required: [401, 'Each request here is paid from an allowance. Name it in your client.'],
  allowance_unknown: [403, 'The plan has no such allowance, or not that many requests in it.'],
  token_spent: [409, 'That part of the allowance was used before. Give each machine its own seat.'],

  // Gateway
  session_required: [
    401,
    'This is for subscribers. Subscribe, or set up Anon-Pass on this device.',
  ],
  attributes_required: [401, 'This needs an attribute that the session has not shown.'],
  plan_required: [403, 'This is not part of your plan.'],
  attribute_refused: [403, 'Your subscription does not qualify for this.'],
  ticket_invalid: [403, 'The ticket does not verify, or has run out.'],
  budget_exceeded: [429, 'This session is asking for too much at once. Slow down.'],
  path_ambiguous: [400, 'This path can be read in more than one way. Spell it plainly.'],
  upstream_unavailable: [502, 'The site behind the gateway did not answer. Try again shortly.'],
  directory_unavailable: [503, "The service's directory could not be fetched. Try again shortly."],

  // Access proxy
  page_blocked: [403, 'This page is not open through the proxy. Go back and choose another.'],
  method_not_allowed: [405, 'The proxy only reads this page; it sends nothing to it.'],
  destination_refused: [502, 'The proxy goes only to its configured sites.'],
  upstream_login_failed: [502, "Try again later, or tell the proxy's operator."],
  page_too_large: [502, 'The page is too large for the proxy to relay.'],

  // Raised on the subscriber's device
  browser_refused: [
    403,
    'This proxy serves local players and tools only. Use the extension in a browser.',
  ],
  network_error: [0, 'The service could not be reached. Check your connection and try again.'],
  unexpected_reply: [0, 'The service sent a reply that makes no sense. Try again later.'],
  not_a_service: [0, 'This site does not offer Anon-Pass. Check the address.'],
  voucher_malformed: [0, 'That is not a voucher code. Check it against your receipt.'],
  directory_invalid: [
    0,
    "The service's directory is damaged or wrongly signed. Tell the publisher.",
  ],
  service_changed: [0, 'This site is not the service you subscribed to. Tell the publisher.'],
  origin_not_listed: [0, 'The service does not list this address as its own, so nothing was sent.'],
  origins_unapproved: [
    0,
    'The service uses an address that you have not approved. Approve it to go on.',
  ],
  key_mismatch: [
    0,
    'The service changed a key, which could single you out. Login is blocked; tell the publisher.',
  ],
  mirror_mismatch: [
    0,
    'The service shows you other keys than its mirror, which could single you out. Login is blocked.',
  ],
  mirror_unavailable: [
    0,
    "The directory's mirror could not be read. Try again, or remove the mirror.",
  ],
  pass_invalid: [
    0,
    'The service issued a pass that could single you out, so it was discarded. Tell the publisher.',
  ],
  clock_wrong: [
    0,
    "This device's clock is far from the service's. Set the date and time, then try again.",
  ],
  time_ran_backwards: [
    0,
    "The service's clock ran backwards, which could link your visits. Try again later.",
  ],
  time_inconsistent: [0, "The service's clock jumped, so the session was ended. Try again."],
  not_subscribed: [0, 'There is no subscription for this site. Redeem a voucher first.'],
  no_pass: [0, 'There is no pass for this period. Top up, or renew the subscription.'],
  allowance_used_up: [0, 'Wait until it renews, or get a larger plan.'],
  allowance_changed: [
    0,
    "The service changed an allowance's count within a period, which could single you out. Tell the publisher.",
  ],
  plan_not_offered: [0, 'The service does not offer you that plan. Top up, and look again.'],
  consent_required: [0, 'The site asks for an attribute that you have not agreed to show.'],
  session_ended: [0, 'The session has ended. Try again to start a new one.'],
  wallet_damaged: [
    0,
    'The wallet is damaged and was left untouched. Restore it from a backup or recovery code.',
  ],
  device_error: [0, 'Something failed on this device, perhaps its storage. Try again.'],
  storage_blocked: [
    0,
    'This browser does not let Anon-Pass store anything. Allow cookies and site data, then try again.',
  ],
  storage_full: [0, "This device's storage is full. Free some space, then try again."],
  not_a_wallet: [0, 'This file is not an Anon-Pass wallet. Choose the file that you exported.'],
  wallet_locked: [0, 'This is an export under a passphrase. Import it into a wallet first.'],
  passphrase_too_short: [0, 'Choose a passphrase of at least 8 characters.'],
  response_cut: [0, 'The response was cut off before its end. Try again.'],
  http_error: [0, 'The site did not give what was asked for. Check the address.'],
  wallet_too_new: [0, 'The wallet was saved by a newer version. Update Anon-Pass.'],
  wallet_not_empty: [0, 'This wallet already holds other subscriptions. Remove them first.'],
  passphrase_wrong: [0, 'The passphrase does not open this wallet. Check it and try again.'],
  recovery_code_malformed: [0, 'That is not a recovery code. Check it for a typing slip.'],
} as const satisfies Record<string, readonly [status: number, advice: string]>;

/** Advice for one reason of a code. Released clients know only the code, and give its advice. */
const REASONS: Record<string, string> = {
  'voucher_unknown.replaced': 'This link was replaced. Use the newest one that you were sent.',
};

export type ErrorCode = keyof typeof ERRORS;

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === 'string' && Object.hasOwn(ERRORS, code);
}

export interface ErrorDetails extends ErrorOptions {
  readonly origins?: readonly string[];
  readonly params?: Readonly<Record<string, string | number>>;
}

export class AnonPassError extends Error {
  override readonly name = 'AnonPassError';
  /** The HTTP status, or 0 for an error that normally arises on the subscriber's device. */
  readonly status: number;
  /** With `origins_unapproved` and `origin_not_listed`: all that the service lists. */
  declare readonly origins?: readonly string[];
  /** The cause as data, for `describeError`. A reader never sees `message`, which is English. */
  declare readonly params?: ErrorDetails['params'];

  /** `detail` names the cause, and goes before the code's own advice. */
  constructor(
    readonly code: ErrorCode,
    detail?: string,
    options?: ErrorDetails,
  ) {
    const [status, general] = ERRORS[code];
    const advice = REASONS[`${code}.${options?.params?.reason}`] ?? general;
    super(detail ? `${detail} ${advice}` : advice, options);
    this.status = status;
    if (options?.origins) this.origins = options.origins;
    if (options?.params) this.params = options.params;
  }
}

/** An RFC 9457 problem document. */
export interface Problem {
  readonly type: string;
  readonly title: string;
  readonly status: number;
  readonly code: ErrorCode;
  readonly detail: string;
  readonly reason?: string | number;
}

export function toProblem({ code, status, message, params }: AnonPassError): Problem {
  const title = code.replaceAll('_', ' ');
  return {
    type: `urn:anonpass:error:${code}`,
    title,
    status,
    code,
    detail: message,
    ...(params?.reason && { reason: params.reason }),
  };
}
