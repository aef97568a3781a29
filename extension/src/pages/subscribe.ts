// The one confirmation that a subscription needs. No web page can load or frame this one.

import type { ServiceSummary } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { readVoucher } from '../../../common/src/typed-codes.ts';
import { standardAccess } from '../access.ts';
import { isVoucherLink } from '../addresses.ts';
import { CommandError, call, errorMessage, ownTabId } from '../ui/background.ts';
import { button, field, form, requestAccess, textInput } from '../ui/controls.ts';
import { h, showStep, startPage, t } from '../ui/dom.ts';
import { circuitHint } from '../ui/exposure.ts';
import { moreAccess } from '../ui/notices.ts';
import { fingerprint, planList, terms } from '../ui/site-parts.ts';

const PROBE_MS = 5000;
const LOOPBACK = /^(?:(?:[\w-]+\.)*localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$)/i;

const restoring = new URLSearchParams(location.search).has('restore');
const title = t(restoring ? 'restoreTitle' : 'subscribeTitle');
const main = startPage(title);
let code = '';

/** Explains in advance the hidden tab that a look-up opens, which Firefox warns of. */
const hiddenTabHint = () => FIREFOX && h('p', { className: 'hint' }, t('hiddenTabHint'));

/** Reads an address that may lack its scheme. */
function parseOrigin(text: string): string {
  const scheme = LOOPBACK.test(text) ? 'http' : 'https';
  const url = URL.parse(text.includes('://') ? text : `${scheme}://${text}`);
  if (!url?.hostname || /\s|%20/.test(url.hostname)) throw new Error(t('notAnAddress'));
  return url.origin;
}

/**
 * Reads the site's Anon-Pass directory. A site without one fails CORS, which looks like a network
 * error, so a second request finds out whether the site is reachable.
 */
async function lookUp(origin: string): Promise<ServiceSummary> {
  try {
    return await call('lookUp', origin);
  } catch (error) {
    if (!(error instanceof CommandError) || error.failure.code !== 'network_error') throw error;
    const signal = AbortSignal.timeout(PROBE_MS);
    const probe = fetch(origin, { method: 'HEAD', mode: 'no-cors', credentials: 'omit', signal });
    throw await probe.then(
      () => new AnonPassError('not_a_service'),
      () => new Error(t('siteUnreachable', { host: new URL(origin).host })),
    );
  }
}

/** Takes a link, a code or an address, and asks for what is still missing. */
async function handleInput(typed: string): Promise<void> {
  const text = typed.trim();
  const voucher = restoring ? undefined : readVoucher(text);
  code = voucher?.code ?? code;
  const isBareCode = voucher && !voucher.origin && !isVoucherLink(text);
  if (isBareCode) return askForAddress();
  const origin = voucher?.origin ?? parseOrigin(text);
  askToConfirm(await lookUp(origin), origin);
}

function askForAddress(typed = '', problem?: string): void {
  const address = textInput({ value: typed, inputMode: 'url' });
  const label = t(restoring || code ? 'siteAddress' : 'addressOrLink');
  showStep(
    main,
    title,
    problem && h('p', { className: 'error', role: 'alert' }, problem),
    code !== '' && h('p', { className: 'lead' }, t('whichSite')),
    form(t('continue'), () => handleInput(address.value), [field(label, address)], {
      primary: true,
    }),
    hiddenTabHint(),
  );
}

/** Shows the terms, and subscribes or restores on a click. If the service has moved, asks again. */
function askToConfirm(service: ServiceSummary, requestedOrigin: string): void {
  // A service that has moved answers for its old address too.
  const origin = service.origins.includes(requestedOrigin)
    ? requestedOrigin
    : (service.origins[0] as string);
  const typedCode = textInput({ className: 'code', value: code });
  const send = async (acceptMove: boolean) => {
    if (restoring) await call('restore', origin, service.serviceId, acceptMove);
    else await call('subscribe', origin, typedCode.value, service.serviceId, acceptMove);
    await showSuccess(service, origin);
  };
  const redeem = async () => {
    await requestAccess(standardAccess(service));
    await send(false).catch((error: unknown) => {
      if (!(error instanceof CommandError) || error.failure.params?.reason !== 'moved') throw error;
      const warning = h('p', { className: 'error', role: 'alert' }, error.message);
      showStep(
        main,
        t('hasMoved'),
        warning,
        button(t('acceptMove'), () => send(true)),
      );
    });
  };
  const needsCode = !restoring && !code;
  showStep(
    main,
    t(restoring ? 'restoreQuestion' : 'subscribeQuestion', { name: service.name }),
    h('p', { className: 'lead' }, t('subscribeLead')),
    form(
      t(restoring ? 'restore' : 'subscribe'),
      redeem,
      [needsCode && field(t('voucherCode'), typedCode), terms(service), fingerprint(service)],
      { primary: true },
    ),
    hiddenTabHint(),
  );
}

async function showSuccess({ serviceId, name }: ServiceSummary, origin: string): Promise<void> {
  const { sites, settings } = await call('overview');
  const site = sites.find((each) => each.serviceId === serviceId);
  const visit = async () => {
    const tabId = await ownTabId();
    await call('visit', `${origin}/`, tabId);
    await chrome.tabs.remove(tabId);
  };
  showStep(
    main,
    t('subscribed', { name }),
    site && planList(site),
    h('p', {}, t('subscribedLead')),
    site && moreAccess(site, settings),
    button(t('goToSite', { host: new URL(origin).host }), visit, { primary: true }),
    h('p', { className: 'hint' }, t('subscribedTiming')),
    circuitHint(settings),
    h('p', {}, h('a', { href: 'options.html#backup' }, t('saveRecoveryCode'))),
  );
}

const fromLink = location.hash.slice(1);
// The voucher code has no place in the browser's history.
history.replaceState(null, '', location.pathname + location.search);
if (fromLink) {
  showStep(main, title, h('p', { role: 'status' }, t('session_connecting')), hiddenTabHint());
  handleInput(fromLink).catch((error: unknown) =>
    askForAddress(URL.parse(fromLink)?.host, errorMessage(error)),
  );
} else {
  askForAddress();
}
