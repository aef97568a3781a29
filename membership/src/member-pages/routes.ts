// Members' own pages. They set no cookie, and a GET changes nothing, as mail scanners follow links.

import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify';
import { MEMBER_PATH } from '../../../common/src/account-paths.ts';
import { parseAcceptLanguage } from '../../../common/src/i18n/language.ts';
import { createTranslator, type Translator } from '../../../common/src/i18n/translator.ts';
import { limitExchange } from '../../../common/src/node/stalls.ts';
import type { Dependencies } from '../dependencies.ts';
import { digest } from '../note-tables.ts';
import type { Purpose } from '../one-time-links.ts';
import { type Member, seatedDevices } from '../orders.ts';
import { type Html, html } from '../web/html.ts';
import { acceptForms, type Form, logAndGetStatus, pageRenderer } from '../web/scope.ts';
import { BASE_STYLE } from '../web/style.ts';
import { de, en } from './messages.ts';
import type { MailRequests } from './requests.ts';

type Topic = 'link' | Purpose;
type Translate = Translator<typeof en>;
type View = [title: string, body: Html, status?: number];
type Page = (t: Translate, form: Form, request: FastifyRequest) => View | Promise<View>;

/** The secret is in the link's fragment, which no server or log sees until the form is sent. */
const SCRIPT = `
const field = document.getElementById('secret');
if (field && location.hash.length > 1) {
  field.value = location.hash.slice(1);
  field.parentElement.hidden = true;
}`;
const renderer = pageRenderer(`${BASE_STYLE} nav ul { list-style: none; padding: 0; }`, SCRIPT);

const pathOf = (topic: Topic): string => MEMBER_PATH + (topic === 'link' ? '' : `/${topic}`);
const languagesOf = (request: FastifyRequest) =>
  parseAcceptLanguage(request.headers['accept-language']).slice(0, 3);

export function memberPages(deps: Dependencies, requests: MailRequests): FastifyPluginAsync {
  const { vouchers, oneTimeLinks, outbox, billing } = deps;
  const topics: Topic[] = billing ? ['link', 'lost-device', 'billing'] : ['link', 'lost-device'];

  async function send(page: Page, request: FastifyRequest, reply: FastifyReply) {
    const t = createTranslator({ en, de }, { languages: languagesOf(request), timeZone: 'UTC' });
    const [title, body, status = 200] = await page(t, (request.body ?? {}) as Form, request);
    const { name: site, origins, branding } = deps.service();
    // The setting is a URL or a bare e-mail address.
    const support = branding?.support?.replace(/^(?=[^/]+@)/, 'mailto:');
    const others = topics.filter((topic) => pathOf(topic) !== request.routeOptions.url);
    const main = html`<main class="narrow">
      <p class="soft">${site}</p>
      <div class="card"><h1>${title}</h1>${body}</div>
      <nav aria-label="${t('more')}"><ul>
        ${others.map((topic) => html`<li><a href="${pathOf(topic)}">${t(`${topic}.title`)}</a></li>`)}
        ${support && html`<li><a href="${support}">${t('support')}</a></li>`}
        <li><a href="${origins[0]}/">${t('home', { site })}</a></li>
      </ul></nav>
    </main>`;
    return renderer.send(reply.code(status), t.language, `${title} · ${site}`, main);
  }

  const askForAddress =
    (topic: Topic): Page =>
    (t, form, request) => {
      const email = form.email?.trim() ?? '';
      if (request.method !== 'POST') return addressForm(t, topic);
      if (email.length > 254 || !/^[^\s@]+@[^\s@]+$/.test(email))
        return addressForm(t, topic, email);
      return requests.accept(email, { kind: topic, requestedIn: languagesOf(request) })
        ? [t('sent.title'), html`<p>${t('sent.text')}</p>`]
        : errorView(t, 429);
    };

  /** Wraps a page so that it is shown only with a valid secret from a mailed link. */
  const withSecret =
    (
      purpose: Purpose,
      page: (t: Translate, member: Member, secret: string, form: Form) => Promise<View>,
    ): Page =>
    async (t, form) => {
      // Without JavaScript, the member may paste the whole link.
      const secret = (form.secret ?? '').trim().replace(/^.*#/, '');
      const member = await oneTimeLinks.memberOf(secret, purpose);
      if (member) return page(t, member, secret, form);
      const body = html`<p>${t('stale.text')}</p>${button(pathOf(purpose), t('stale.button'))}`;
      return [t('stale.title'), body, 410];
    };

  /** Why this member can't replace a device now, if they can't. */
  async function whyNotReplaceable(t: Translate, member: Member): Promise<View | undefined> {
    const title = t('lost-device.title');
    if (member.status !== 'active') return [title, html`<p>${t('ended.text')}</p>`];
    const until = member.overlapUntil;
    // During an overlap (while an earlier device's passes still work) no replacement is allowed,
    // but a free seat serves as well. With no device at all there is nothing to replace.
    const canUseFreeSeat = member.devices.length < (until ? member.seats : 1);
    if (canUseFreeSeat) {
      const { link } = await vouchers.reveal(member.orderId, { by: 'member' });
      return [title, html`<p>${t('free.text')}</p>${button(link, t('continue'))}`];
    }
    return until ? [t('wait.title'), html`<p>${t('wait.text', { until })}</p>`, 409] : undefined;
  }

  const chooseDevice = withSecret('lost-device', async (t, member, secret) => {
    const blocked = await whyNotReplaceable(t, member);
    if (blocked) return blocked;
    const ids = seatedDevices(member).map(({ id }) => id);
    const action = { kind: 'replaceDevice', deviceId: ids[0] } as const;
    const until = (await vouchers.preview(member.orderId, action)).after.overlapUntil;
    const choices = ids.map(
      (
        id,
        i,
      ) => html`<label class="choice"><input type="radio" name="device" value="${id}" required>
        ${t('choose.device', { number: i + 1 })}</label>`,
    );
    const body = html`<form method="post" action="${pathOf('lost-device')}/replace">
      <p>${t('choose.text')} ${until && t('choose.limit', { until })}</p>
      <input type="hidden" name="secret" value="${secret}">
      ${
        ids.length > 1
          ? html`<fieldset><legend>${t('choose.which')}</legend>
              <span class="hint">${t('choose.order')}</span>${choices}</fieldset>`
          : html`<input type="hidden" name="device" value="${ids[0]}">`
      }
      <button>${t('choose.button')}</button>
    </form>`;
    return [t('lost-device.title'), body];
  });

  const replaceDevice = withSecret('lost-device', async (t, member, secret, form) => {
    const blocked = await whyNotReplaceable(t, member);
    if (blocked) return blocked;
    // The request id comes from the secret, so a form that is sent twice replaces only one device.
    const { orderId } = member;
    const requestId = digest(secret);
    const action = { kind: 'replaceDevice', deviceId: form.device, requestId } as const;
    const { link } = await vouchers.act(orderId, action, { by: 'member' });
    await outbox.add({ orderId, kind: 'replaced', requestedIn: [t.language] }, requestId);
    await oneTimeLinks.useUp(secret);
    const body = html`<p>${t('replaced.text')}</p>${button(link, t('replaced.button'))}`;
    return [t('replaced.title'), body];
  });

  const openPortal = withSecret('billing', async (t, member, secret) => {
    const url = await billing?.portalUrl(member.orderId, `${deps.service().origins[0]}/`);
    if (!url) return errorView(t, 409);
    await oneTimeLinks.useUp(secret);
    return [t('billing.title'), html`<p>${t('portal.text')}</p>${button(url, t('portal.button'))}`];
  });

  return async (scope) => {
    await acceptForms(scope);
    scope.addHook('onRequest', async (request, reply) => limitExchange(request.raw, reply.raw));
    scope.setErrorHandler((error, request, reply) =>
      send((t) => errorView(t, logAndGetStatus(error, deps.logger)), request, reply),
    );
    const route = (method: string[], url: string, page: Page) =>
      scope.route({ method, url, handler: (request, reply) => send(page, request, reply) });

    for (const topic of topics) {
      route(['GET', 'POST'], pathOf(topic), askForAddress(topic));
      if (topic === 'link') continue;
      const confirm = `${pathOf(topic)}/confirm`;
      route(['GET'], confirm, (t) => secretForm(t, topic, confirm));
      route(['POST'], confirm, topic === 'billing' ? openPortal : chooseDevice);
    }
    route(['POST'], `${pathOf('lost-device')}/replace`, replaceDevice);
    scope.get(`${MEMBER_PATH}/*`, (_, reply) => reply.redirect(MEMBER_PATH));
  };
}

const button = (url: string, label: string): Html =>
  html`<a class="button" href="${url}" rel="noreferrer">${label}</a>`;

const errorView = (t: Translate, status: number): View => [
  t('trouble.title'),
  html`<p>${t('trouble.text')}</p>`,
  status,
];

function addressForm(t: Translate, topic: Topic, refused?: string): View {
  // Browsers refuse an accent in a field of type "email".
  const body = html`<form method="post" action="${pathOf(topic)}">
    <p>${t(`${topic}.intro`)}</p>
    ${refused !== undefined && html`<p class="notice bad" role="alert">${t('address.wrong')}</p>`}
    <div class="field"><label for="email">${t('address')}</label>
      <input id="email" name="email" inputmode="email" autocomplete="email" autocapitalize="none"
        spellcheck="false" required maxlength="254" value="${refused}"></div>
    <button>${t(`${topic}.button`)}</button>
  </form>`;
  return [t(`${topic}.title`), body, refused === undefined ? 200 : 400];
}

function secretForm(t: Translate, topic: Topic, action: string): View {
  const body = html`<form method="post" action="${action}">
    <p>${t('confirm.text')}</p>
    <div class="field"><label for="secret">${t('confirm.code')}</label>
      <input id="secret" name="secret" autocomplete="off" required></div>
    <button>${t('continue')}</button>
  </form>`;
  return [t(`${topic}.title`), body];
}
