// Signs in to a site as a person would: loads its form, fills it in and submits it.

import { parse } from 'parse5';
import { CookieJar } from 'tough-cookie';
import { AnonPassError } from '../../../common/src/errors.ts';
import { foldCase } from '../../../common/src/paths/readings.ts';
import { PathTable } from '../../../common/src/paths/table.ts';
import type { Login, SiteConfig } from './config.ts';
import { attribute, type Element, elementsOf } from './dom.ts';
import { type Answer, discard, type Outgoing, send } from './upstream.ts';

const MAX_REDIRECTS = 8;
const TRY_LATER = [408, 429];

export type Credentials = Login['accounts'][number];

/** A sign-in form that is ready to send, with the cookies that came with it. */
export interface FilledForm {
  readonly jar: CookieJar;
  readonly post: Outgoing;
}

/** Sends no password, so it is safe to repeat, and its failure says nothing of the account. */
export async function fillForm(
  site: SiteConfig,
  login: Login,
  credentials: Credentials,
): Promise<FilledForm> {
  const jar = new CookieJar();
  const page = await browse(site, jar, { url: new URL(login.page, site.upstream) });
  const form = findForm(page.text?.bytes.toString() ?? '', Object.keys(credentials));
  if (!form && page.response.status >= 400) throw unavailable(site, page);
  if (!form) throw failure(site, 'has no sign-in form with the configured fields');
  const body = defaultsOf(form);
  for (const [name, value] of Object.entries(credentials)) body.set(name, value);
  const url = URL.parse(attribute(form, 'action') ?? '', page.url);
  if (url?.origin !== site.upstream) throw failure(site, 'sends its sign-in form to another site');
  // Some frameworks check the referrer along with their CSRF token.
  return { jar, post: { url, method: 'POST', body, headers: { referer: page.url.href } } };
}

export async function submit(
  site: SiteConfig,
  login: Login,
  { jar, post }: FilledForm,
): Promise<void> {
  await browse(site, jar, post);
  if (!(await isSignedIn(site, login, jar))) throw failure(site, "refused the proxy's sign-in");
}

export async function isSignedIn(site: SiteConfig, login: Login, jar: CookieJar): Promise<boolean> {
  const page = await browse(site, jar, { url: new URL(login.check, site.upstream) });
  return (
    page.response.ok && !isLoginPage(site, login, page.url) && !looksSignedOut(site, login, page)
  );
}

/** Only a hint, since a site may answer so for a page that no account can see. */
export function looksSignedOut(site: SiteConfig, login: Login, answer: Answer): boolean {
  const { response, redirect, text } = answer;
  if (redirect) return isLoginPage(site, login, redirect);
  if (response.status === 401 || response.status === 403) return true;
  return login.signedOutText !== undefined && text?.bytes.includes(login.signedOutText) === true;
}

/**
 * Whether the site could take `url` for its sign-in page, however the path is spelt. The query
 * counts too, for a page such as `/index.php?action=login`.
 */
export function isLoginPage(site: SiteConfig, login: Login, url: URL): boolean {
  const page = new URL(login.page, site.upstream);
  return (
    url.host === page.host &&
    new PathTable([{ path: page.pathname, exact: true, value: true }]).mayCover(url.pathname) &&
    [...page.searchParams].every(([name, value]) =>
      url.searchParams.getAll(name).some((given) => foldCase(given) === foldCase(value)),
    )
  );
}

/** Follows redirects within the site, and stops at one that leaves it. */
async function browse(
  site: SiteConfig,
  jar: CookieJar,
  first: Outgoing,
): Promise<Answer & { url: URL }> {
  let outgoing = first;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const answer = await send(site, jar, outgoing);
    await discard(answer);
    const { response, redirect } = answer;
    if (response.status >= 500 || TRY_LATER.includes(response.status))
      throw unavailable(site, answer);
    if (redirect?.origin !== site.upstream) return { ...answer, url: outgoing.url };
    // A 307 or 308 repeats the method and body. Other redirects are followed with a GET.
    outgoing = response.status >= 307 ? { ...outgoing, url: redirect } : { url: redirect };
  }
  throw failure(site, 'redirects without end');
}

function findForm(page: string, fields: readonly string[]): Element | undefined {
  return [...elementsOf(parse(page))].find((element) => {
    if (element.tagName !== 'form') return false;
    const names = [...elementsOf(element)].map((control) => attribute(control, 'name'));
    return fields.every((field) => names.includes(field));
  });
}

/** What the form sends untouched, such as its CSRF token and its first submit button. */
function defaultsOf(form: Element): URLSearchParams {
  const fields = new URLSearchParams();
  let hasSubmitButton = false;
  for (const control of elementsOf(form)) {
    if (control.tagName !== 'input' && control.tagName !== 'button') continue;
    const type =
      attribute(control, 'type')?.toLowerCase() ??
      (control.tagName === 'button' ? 'submit' : 'text');
    const isChoice = type === 'checkbox' || type === 'radio';
    if (attribute(control, 'disabled') !== undefined || type === 'button' || type === 'reset')
      continue;
    if (isChoice && attribute(control, 'checked') === undefined) continue;
    if (type === 'submit' && hasSubmitButton) continue;
    hasSubmitButton ||= type === 'submit';
    const name = attribute(control, 'name');
    if (name) fields.append(name, attribute(control, 'value') ?? (isChoice ? 'on' : ''));
  }
  return fields;
}

function unavailable(site: SiteConfig, { response }: Answer): AnonPassError {
  const { host } = new URL(site.upstream);
  return new AnonPassError('upstream_unavailable', `${host} answered ${response.status}.`);
}

function failure(site: SiteConfig, what: string): AnonPassError {
  return new AnonPassError('upstream_login_failed', `${new URL(site.upstream).host} ${what}.`);
}
