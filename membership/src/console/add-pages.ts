// Adding a member by hand, and sending a gift.

import { isRefusal } from '../orders.ts';
import { type Html, html } from '../web/html.ts';
import { BY_SUPPORT, type Context, type Outcome, type Routes } from './context.ts';
import {
  chosenPlan,
  contactFields,
  givenContact,
  MAX_DAYS,
  MAX_SEATS,
  planFields,
  wholeNumber,
} from './fields.ts';
import { CONSOLE_PATH, checkbox, hidden, notice, numberInput, type Page } from './layout.ts';
import { linkPage, memberLink } from './member-parts.ts';

const KINDS = {
  add: { title: 'Add a member', button: 'Add the member', start: 'Their time starts now' },
  gift: {
    title: 'Send a gift',
    button: 'Send the gift',
    start: 'Its time starts when they open the link',
  },
};
type Kind = keyof typeof KINDS;

function formPage(kind: Kind, context: Context, fault?: Html): Page {
  const { form, outbox } = context;
  const { title, button, start } = KINDS[kind];
  const hint = outbox.isOn
    ? 'Their link is mailed there. Without one, you get the link to copy.'
    : 'Mail is not set up, so you get the link to copy.';
  const content = html`${fault}${contactFields(form, hint)}${planFields(context)}
    ${numberInput({ name: 'days', label: 'Days', value: form.days ?? 30 }, MAX_DAYS)}
    ${numberInput({ name: 'seats', label: 'Seats', hint: 'One for each device.', value: form.seats ?? 1 }, MAX_SEATS)}
    ${hidden({ confirmed: 'yes' })}<button>${button}</button>`;
  const body = html`<h1>${title}</h1><p>${start}, and nobody is charged.</p>
    <div class="card">${context.postForm(`${CONSOLE_PATH}/${kind}`, content)}</div>`;
  return { title, body, narrow: true, status: fault && 400 };
}

async function create(kind: Kind, context: Context): Promise<Outcome> {
  const { vouchers, outbox, form, requestId, urls } = context;
  // The id comes from the form's request id, so a form that is sent twice makes only one order.
  const orderId = `member-${requestId}`;
  const contact = givenContact(form);
  const sameAddress =
    kind === 'add' && contact.email ? await vouchers.findByEmail(contact.email) : [];
  const existingMember = sameAddress.find((member) => member.orderId !== orderId);
  if (existingMember && !form.second) {
    const text = html`${memberLink(context, existingMember)} is already a member. You can give them time on their page.`;
    const choice = checkbox('second', 'Add a second subscription with this address');
    return formPage(kind, context, html`${notice(text, 'bad')}${choice}`);
  }
  const days = wholeNumber(form.days, 'Days', MAX_DAYS);
  const seats = wholeNumber(form.seats, 'Seats', MAX_SEATS);
  const order = { orderId, ...contact, ...chosenPlan(context), days, seats, gift: kind === 'gift' };
  await vouchers.mint(order, BY_SUPPORT);
  if (outbox.isOn && contact.email) {
    await outbox.add({ orderId, kind: 'link' }, requestId);
    return { redirect: `${urls.of(orderId)}&done=${kind === 'gift' ? 'gift' : 'added'}` };
  }
  const { link } = await vouchers.reveal(orderId, BY_SUPPORT);
  const lead = notice(kind === 'gift' ? 'The gift is ready.' : 'The member is added.');
  return linkPage(context, await vouchers.member(orderId), link, lead);
}

const submit = (kind: Kind) => (context: Context) =>
  create(kind, context).catch((error) => {
    if (!isRefusal(error)) throw error;
    return formPage(kind, context, notice(error.message, 'bad'));
  });

export const addRoutes: Routes = {
  'GET /add': (context) => formPage('add', context),
  'POST /add': submit('add'),
  'GET /gift': (context) => formPage('gift', context),
  'POST /gift': submit('gift'),
};
