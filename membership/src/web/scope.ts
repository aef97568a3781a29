// Serves a group of pages either as a self-contained Fastify plugin or as a plain Node handler.

import { hash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import formbody from '@fastify/formbody';
import Fastify, { type FastifyInstance, type FastifyPluginAsync, type FastifyReply } from 'fastify';
import type { Logger } from '../../../common/src/node/logger.ts';
import { Html, html } from './html.ts';

const MAX_FORM_BYTES = 32 * 1024;
const BODY_TAKEN = 'A body parser has read this request. Mount the membership before it.';

export type Form = Readonly<Record<string, string | undefined>>;

export interface Mountable {
  /** For Fastify's `register`. */
  readonly plugin: FastifyPluginAsync;
  /** For Express's `use`, or Node's `createServer`. Other paths go to `next`, or get 404. */
  handle(request: IncomingMessage, response: ServerResponse, next?: () => void): void;
}

/** Wraps a plugin, whose routes all lie below `path`, so that any Node server can mount it. */
export async function mountable(
  path: string,
  plugin: FastifyPluginAsync,
  logger: Logger,
): Promise<Mountable> {
  const app = Fastify();
  await app.register(plugin).ready();
  return {
    plugin,
    handle(request, response, next) {
      const [asked = ''] = (request.url ?? '').split('?', 1);
      if (next && asked !== path && !asked.startsWith(`${path}/`)) return next();
      if (request.method !== 'POST' || !request.readableEnded)
        return app.routing(request, response);
      // The host app has consumed the body, so Fastify would wait for it for ever.
      logger.error(BODY_TAKEN);
      response.writeHead(500, { 'content-type': 'text/plain' }).end(BODY_TAKEN);
    },
  };
}

const parseForm = (text: string) => Object.fromEntries(new URLSearchParams(text));

export const queryOf = (url: string): Form => parseForm(url.split('?', 2)[1] ?? '');

export async function acceptForms(scope: FastifyInstance): Promise<void> {
  scope.removeAllContentTypeParsers();
  await scope.register(formbody, { bodyLimit: MAX_FORM_BYTES, parser: parseForm });
  // Keep these routes out of the host app's request log, which would show who was looked up.
  scope.addHook('onRoute', (route) => {
    route.logLevel = 'silent';
  });
}

/** Headers and a frame for pages whose CSP allows only this inline script and style sheet. */
export function pageRenderer(style: string, script: string) {
  const allow = (text: string) => `'sha256-${hash('sha256', text, 'base64')}'`;
  const headers = {
    'cache-control': 'no-store',
    'content-security-policy':
      `default-src 'none'; style-src ${allow(style)}; script-src ${allow(script)}; ` +
      "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    // With no-referrer, a form's Origin would be "null".
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'x-frame-options': 'DENY',
    'x-robots-tag': 'noindex',
  };
  function send(reply: FastifyReply, language: string, title: string, body: Html): FastifyReply {
    const page = html`<!doctype html>
<html lang="${language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${new Html(style)}</style>
</head>
<body>${body}<script>${new Html(script)}</script></body>
</html>`;
    return reply.headers(headers).type('text/html; charset=utf-8').send(String(page));
  }
  return { headers, send };
}

/** The HTTP status for a thrown error. Only a failure of the server (5xx) is logged. */
export function logAndGetStatus(error: unknown, logger: Logger): number {
  const { status, statusCode = status ?? 500, stack } = error as Error & Record<string, number>;
  if (statusCode >= 500) logger.error(stack ?? String(error));
  // An AnonPassError of a kind that arises on subscribers' devices has status 0. On a server, it
  // means that the input was bad.
  return statusCode || 400;
}
