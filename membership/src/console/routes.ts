// The support console as a plugin. Every page goes through the same checks, which are all here.

import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify';
import type { Note } from '../note-tables.ts';
import { isRefusal } from '../orders.ts';
import { DAY_MS } from '../time.ts';
import { type Html, html } from '../web/html.ts';
import { acceptForms, type Form, logAndGetStatus, queryOf } from '../web/scope.ts';
import { Access, type AccessOptions, type Session, timingSafeEqualText } from './access.ts';
import { actionRoutes } from './action-pages.ts';
import { addRoutes } from './add-pages.ts';
import type { ConsoleDependencies, Handler, Outcome } from './context.ts';
import { exportRoutes } from './export-page.ts';
import { ImportJobs, MAX_UPLOAD_MB } from './import-jobs.ts';
import { importRoutes } from './import-pages.ts';
import { CONSOLE_PATH, input, notice, type Page, postForm, renderer, sendPage } from './layout.ts';
import { listRoutes } from './list-pages.ts';
import { mailRoutes } from './mail-page.ts';
import { memberRoutes } from './member-page.ts';
import { MemberUrls } from './member-urls.ts';
import { overviewRoutes } from './overview-page.ts';

const SIGN_IN_PATH = `${CONSOLE_PATH}/sign-in`;
const UPLOAD_PATH = `${CONSOLE_PATH}/import`;
const WRONG_HOST =
  'The console answers on localhost, or over HTTPS at ANONPASS_CONSOLE_URL. ' +
  'A proxy must pass on the Host header, and set X-Forwarded-Proto.\n';

interface RequestAccess {
  readonly origin: string;
  readonly session?: Session;
}

/** A confirmed form that was already handled, and the page that it led to. */
interface HandledForm extends Note {
  readonly redirect: string;
}

export function supportConsole(deps: ConsoleDependencies, options: AccessOptions) {
  const access = new Access(deps, options);
  const urls = new MemberUrls(access.derive('urls'));
  const handledForms = deps.noteTables.open<HandledForm>('console/requests');
  const jobs = new ImportJobs(deps);
  const accessByRequest = new WeakMap<FastifyRequest, RequestAccess>();
  const routes = {
    ...overviewRoutes,
    ...listRoutes,
    ...memberRoutes,
    ...actionRoutes,
    ...addRoutes,
    ...importRoutes(jobs),
    ...exportRoutes,
    ...mailRoutes,
  };

  const show = (reply: FastifyReply, page: Page) =>
    sendPage(
      reply,
      deps.service().name,
      page,
      accessByRequest.get(reply.request)?.session?.csrfToken,
    );

  /**
   * Checks the host, the origin and the sign-in. It runs before the body is read, so a stranger
   * can't make the server buffer an upload.
   */
  async function checkAccess(request: FastifyRequest, reply: FastifyReply) {
    const origin = access.originOf(request);
    if (!origin) return reply.code(421).headers(renderer.headers).send(WRONG_HOST);
    // SameSite ignores ports, so without this check any other page on localhost could post here.
    if (request.method === 'POST' && request.headers.origin !== origin) {
      return show(reply, errorPage(403, 'That form was not sent from the console.'));
    }
    const session = await access.sessionOf(request, origin);
    accessByRequest.set(request, { origin, session });
    if (session || request.routeOptions.url === SIGN_IN_PATH) return;
    if (request.method !== 'POST') return show(reply, signInPage());
    return show(reply, signInPage(401, 'You were signed out, so nothing was changed.'));
  }

  async function signIn(request: FastifyRequest, reply: FastifyReply) {
    const { origin } = accessByRequest.get(request) as RequestAccess;
    const token = (request.body as Form | undefined)?.token?.trim() ?? '';
    const { cookie, refused } = await access.signIn(token, request.ip, origin);
    if (cookie) return redirect(reply.header('set-cookie', cookie), CONSOLE_PATH);
    if (refused === 'wrong') return show(reply, signInPage(401, 'That is not the admin token.'));
    const page = signInPage(429, 'Too many wrong tokens. Wait a minute, then try again.');
    return show(reply.header('retry-after', '60'), page);
  }

  /** Builds the page's context and calls it. A POST must have the CSRF token and a request id. */
  async function runHandler(handler: Handler, request: FastifyRequest): Promise<Outcome> {
    const session = accessByRequest.get(request)?.session as Session;
    const { form, upload } = bodyOf(request);
    const requestId = form.request ?? '';
    const context = {
      ...deps,
      ...{ session, urls, form, upload, requestId, query: queryOf(request.url) },
      postForm: (action: string, content: Html) => postForm(session.csrfToken, action, content),
    };
    if (request.method !== 'POST') return handler(context);
    if (
      !timingSafeEqualText(form.csrf ?? '', session.csrfToken) ||
      !/^[\w-]{16,64}$/.test(requestId)
    ) {
      return errorPage(
        403,
        'That form is out of date. Go back, load the page again and repeat it.',
      );
    }
    // A confirmed form acts once. Otherwise the back button could cancel a member again after they
    // were resumed.
    const earlier = form.confirmed && (await handledForms.get(requestId));
    if (earlier) return { redirect: earlier.redirect.replace(/done=[\w-]+/, 'done=repeat') };
    const outcome = await handler(context);
    if (form.confirmed && 'redirect' in outcome) {
      // The note names its member, so that erasing the member deletes it.
      const orderId = urls.decrypt(queryOf(outcome.redirect).m);
      await handledForms.set(requestId, { ...outcome, orderId, expiresAt: deps.now() + DAY_MS });
    }
    return outcome;
  }

  function send(reply: FastifyReply, outcome: Outcome): FastifyReply {
    if ('redirect' in outcome) return redirect(reply, outcome.redirect);
    if ('body' in outcome) return show(reply, outcome);
    reply.header('content-disposition', `attachment; filename="${outcome.fileName}"`);
    outcome.download.once('error', (error) => logAndGetStatus(error, deps.logger));
    return reply.headers(renderer.headers).type('text/csv; charset=utf-8').send(outcome.download);
  }

  const plugin: FastifyPluginAsync = async (scope) => {
    await acceptForms(scope);
    scope.addContentTypeParser('multipart/form-data', { parseAs: 'buffer' }, readMultipart);
    scope.addHook('onRequest', checkAccess);
    scope.setErrorHandler((error, _, reply) => show(reply, pageForError(error, deps)));

    for (const [route, handler] of Object.entries(routes)) {
      const [method = '', path] = route.split(' ');
      const url = CONSOLE_PATH + path;
      // An upload gets one more megabyte, for the rest of its form.
      const bodyLimit = url === UPLOAD_PATH ? (MAX_UPLOAD_MB + 1) * 2 ** 20 : undefined;
      scope.route({
        ...{ method, url, bodyLimit },
        handler: async (request, reply) => send(reply, await runHandler(handler, request)),
      });
    }
    scope.post(SIGN_IN_PATH, { bodyLimit: 4096 }, signIn);
    scope.post(`${CONSOLE_PATH}/sign-out`, async (request, reply) => {
      const { origin } = accessByRequest.get(request) as RequestAccess;
      const signOut: Handler = async ({ session }) => {
        jobs.discard(session.id);
        reply.header('set-cookie', await access.signOut(session, origin));
        return { redirect: CONSOLE_PATH };
      };
      return send(reply, await runHandler(signOut, request));
    });
    scope.get(`${CONSOLE_PATH}/*`, (_, reply) => redirect(reply, CONSOLE_PATH));
  };
  return { plugin, close: () => jobs.close() };
}

const redirect = (reply: FastifyReply, url: string) =>
  reply.headers(renderer.headers).redirect(url, 303);

function readMultipart({ headers }: FastifyRequest, body: Buffer): Promise<FormData> {
  const typed = { headers: { 'content-type': `${headers['content-type']}` } };
  return new Response(body as BodyInit, typed).formData().catch(() => new FormData());
}

function bodyOf({ body = {} }: FastifyRequest): { form: Form; upload?: File } {
  if (!(body instanceof FormData)) return { form: body as Form };
  const texts = [...body].filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string',
  );
  const file = body.get('file');
  return { form: Object.fromEntries(texts), upload: file instanceof File ? file : undefined };
}

function pageForError(error: unknown, { logger }: ConsoleDependencies): Page {
  const status = logAndGetStatus(error, logger);
  if (isRefusal(error)) return errorPage(status, error.message);
  if (status === 413) {
    return errorPage(
      413,
      `That is too large. A file to import may have up to ${MAX_UPLOAD_MB} MB.`,
    );
  }
  if (status < 500) return errorPage(status, 'The console could not read that request.');
  return errorPage(
    status,
    'The server had a problem, which is in its log. It is safe to try again.',
  );
}

function errorPage(status: number, text: string): Page {
  const body = html`<h1>That did not work</h1>${notice(text, 'bad')}
    <p><a href="${CONSOLE_PATH}">Go to the overview</a></p>`;
  return { title: 'That did not work', body, status, narrow: true };
}

function signInPage(status = 200, fault?: string): Page {
  const hint = 'Whoever runs your server has it, as ANONPASS_ADMIN_TOKEN.';
  const body = html`<form class="card" method="post" action="${SIGN_IN_PATH}">
    <h1>Sign in to the console</h1>
    ${fault && notice(fault, 'bad')}
    ${input({ name: 'token', label: 'Admin token', hint }, html`type="password" required autofocus`)}
    <button>Sign in</button>
  </form>`;
  return { title: 'Sign in', body, status, narrow: true };
}
