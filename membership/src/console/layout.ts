// The frame around the console's pages, and the pieces that they are made of.

import { randomUUID } from 'node:crypto';
import type { FastifyReply } from 'fastify';
import { type Html, html } from '../web/html.ts';
import { pageRenderer } from '../web/scope.ts';
import { SCRIPT, STYLE } from './style.ts';

export const CONSOLE_PATH = '/console';
export const renderer = pageRenderer(STYLE, SCRIPT);

const SECTIONS = [
  ['', 'Overview'],
  ['/members', 'Members'],
  ['/add', 'Add a member'],
  ['/gift', 'Send a gift'],
  ['/import', 'Import'],
  ['/export', 'Export'],
  ['/mail', 'Mail'],
] as const;

export interface Page {
  /** The title must not contain an address, because the browser's history keeps it. */
  readonly title: string;
  readonly body: Html;
  readonly narrow?: boolean;
  readonly status?: number;
  /** Work is under way, so the browser loads the page again. */
  readonly refresh?: boolean;
}

/**
 * Sends a page inside the console's frame. Without `csrfToken`, it has no navigation, as nobody is
 * signed in.
 */
export function sendPage(reply: FastifyReply, site: string, page: Page, csrfToken?: string) {
  const here = reply.request.routeOptions.url;
  const links = SECTIONS.map(([path, name]) => {
    const current = here === CONSOLE_PATH + path && html` aria-current="page"`;
    return html`<a href="${CONSOLE_PATH + path}"${current}>${name}</a>`;
  });
  const header =
    csrfToken &&
    html`<header>
    <div><a class="skip" href="#main">Skip to the page</a>
      <a class="name" href="${CONSOLE_PATH}">${site} <span>Console</span></a>
      <form class="search" role="search" method="post" action="${CONSOLE_PATH}/search">
        ${protectionFields(csrfToken)}
        <input type="search" name="q" aria-label="Find a member" required maxlength="254"
          placeholder="Address, order id or Stripe id" autocomplete="off" spellcheck="false">
        <button>Search</button>
      </form></div>
    <nav aria-label="Sections">${links}
      ${postForm(csrfToken, `${CONSOLE_PATH}/sign-out`, html`<button>Sign out</button>`)}</nav>
  </header>`;
  const body = html`${header}<main id="main" class="${page.narrow && 'narrow'}">${page.body}</main>`;
  if (page.refresh) reply.header('refresh', '2');
  return renderer.send(
    reply.code(page.status ?? 200),
    'en',
    `${page.title} · ${site} console`,
    body,
  );
}

export const hidden = (values: Record<string, string | undefined>): Html[] =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`);

/**
 * The hidden fields of every form: the CSRF token, and a request id that makes a repeat harmless.
 */
export const protectionFields = (csrf: string): Html[] => hidden({ csrf, request: randomUUID() });

export const postForm = (csrfToken: string, action: string, content: Html): Html =>
  html`<form method="post" action="${action}">${protectionFields(csrfToken)}${content}</form>`;

export const notice = (text: string | Html, tone: 'good' | 'warn' | 'bad' = 'good'): Html =>
  html`<p class="notice ${tone}" role="${tone === 'bad' ? 'alert' : 'status'}">${text}</p>`;

export const card = (heading: string, content: Html | Html[]): Html =>
  html`<section class="card"><h2>${heading}</h2>${content}</section>`;

export const list = (items: (string | Html | false | undefined)[]): Html =>
  html`<ul>${items.map((item) => item && html`<li>${item}</li>`)}</ul>`;

/** On a phone, a table of many columns is drawn as one block for each row. */
export function table(label: string, headings: string[], rows: (string | Html)[][]): Html {
  const cell = (content: string | Html, i: number) =>
    html`<td data-label="${headings[i]}">${content}</td>`;
  return html`<table aria-label="${label}" class="${headings.length > 3 && 'stacks'}">
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map(cell)}</tr>`)}</tbody>
  </table>`;
}

export const figures = (items: [label: string, value: number | string][]): Html =>
  html`<dl class="figures">${items.map(
    ([label, value]) =>
      html`<div class="card"><dt>${label}</dt><dd>${value.toLocaleString('en')}</dd></div>`,
  )}</dl>`;

interface Field {
  readonly name: string;
  readonly label: string;
  readonly hint?: string;
  readonly value?: string | number;
}

function field({ name, label, hint }: Field, control: (attributes: Html) => Html): Html {
  const described = hint && html` aria-describedby="${name}-hint"`;
  return html`<div class="field"><label for="${name}">${label}</label>
    ${hint && html`<span class="hint" id="${name}-hint">${hint}</span>`}
    ${control(html`id="${name}" name="${name}"${described}`)}</div>`;
}

export const input = (spec: Field, more: Html = html``): Html =>
  field(spec, (own) => html`<input ${own} value="${spec.value}" autocomplete="off" ${more}>`);

export const numberInput = (spec: Field, max: number, required = true): Html =>
  input(spec, html`type="number" min="1" max="${max}" ${required && 'required'}`);

export function select(spec: Field, options: (readonly [value: string, label: string])[]): Html {
  const items = options.map(
    ([value, label]) =>
      html`<option value="${value}" ${value === spec.value && 'selected'}>${label}</option>`,
  );
  return field(spec, (own) => html`<select ${own}>${items}</select>`);
}

export const checkbox = (name: string, label: string, state?: 'required' | 'checked'): Html =>
  html`<label class="choice"><input type="checkbox" name="${name}" ${state}> ${label}</label>`;

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
