// The steps of every action on a member: its questions, its consequences, and then the act.

import { randomUUID } from 'node:crypto';
import { isRefusal, type Member } from '../orders.ts';
import { type Html, html } from '../web/html.ts';
import { ACTIONS, type SupportAction } from './actions.ts';
import type { Context, Handler, Outcome, Routes } from './context.ts';
import { hidden, list, notice, type Page } from './layout.ts';
import { nameOf, requestedMember } from './member-parts.ts';

/**
 * Serves whichever step the request has reached: the action's fields, if it has any, then the
 * consequences, and once the form says `confirmed`, the change itself. Every posted form has a
 * request id in `form.request`, so a request without one is the first GET.
 */
async function handleAction(
  name: string,
  action: SupportAction,
  context: Context,
): Promise<Outcome> {
  const { urls, form } = context;
  const member = await requestedMember(context);
  const memberUrl = urls.of(member.orderId);
  if (!action.applies(member, context)) return { redirect: `${memberUrl}&done=stale` };

  const formPage = (content: Html, button: Html, status?: number): Page => {
    const buttons = html`<div class="buttons">${button}<a href="${memberUrl}">Back to the member</a></div>`;
    const body = context.postForm(urls.of(member.orderId, name), html`${content}${buttons}`);
    return { title: action.label, body: heading(action, member, body), narrow: true, status };
  };
  const fields = action.fields?.(member, context);
  const next = html`<button>Continue</button>`;
  if (fields && !form.request) return formPage(fields, next);

  try {
    const requestId = context.requestId || randomUUID();
    const { consequences, choice, run } = await action.propose(member, { ...context, requestId });
    if (form.confirmed) return (await run()) ?? { redirect: `${memberUrl}&done=${name}` };
    const { csrf, request, ...answers } = form;
    const content = html`<h2>What will happen</h2>${list(consequences)}${choice}
      ${hidden({ ...answers, confirmed: 'yes' })}`;
    return formPage(
      content,
      html`<button class="${action.danger && 'danger'}">${action.confirm}</button>`,
    );
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return formPage(html`${notice(error.message, 'bad')}${fields}`, next, error.status || 400);
  }
}

const heading = ({ label }: SupportAction, member: Member, content: Html): Html =>
  html`<h1>${label}</h1><p class="soft">${nameOf(member)}</p><div class="card">${content}</div>`;

export const actionRoutes: Routes = Object.fromEntries(
  Object.entries(ACTIONS).flatMap(([name, action]) => {
    const handler: Handler = (context) => handleAction(name, action, context);
    return ['GET', 'POST'].map((method) => [`${method} /member/${name}`, handler]);
  }),
);
