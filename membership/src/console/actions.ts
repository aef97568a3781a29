// What support can do to a member. Each action first shows its consequences, from a preview on the
// server, and acts only when they are confirmed. Passes on a device cannot be revoked, so after a
// replacement or a change of plan, old and new ones work together for a while: an overlap.

import { type Action, type Member, seatedDevices, stripeIdOf } from '../orders.ts';
import { formatDay, formatLastDay } from '../time.ts';
import type { Html } from '../web/html.ts';
import { BY_SUPPORT, type Context, type Outcome, refusal } from './context.ts';
import {
  chosenPlan,
  contactFields,
  givenContact,
  MAX_DAYS,
  MAX_SEATS,
  planFields,
  wholeNumber,
} from './fields.ts';
import { checkbox, notice, numberInput, plural, select } from './layout.ts';
import { linkPage, planName, statusName } from './member-parts.ts';

export interface Proposal {
  readonly consequences: (string | false | undefined)[];
  /** A further decision, made on the page of consequences. */
  readonly choice?: Html | false;
  /** Makes the change. If it returns nothing, the browser goes to the member's page. */
  run(): Promise<Outcome | undefined>;
}

export interface SupportAction {
  readonly label: string;
  /** The label of the button that confirms. */
  readonly confirm: string;
  /** The notice on the member's page afterwards. */
  readonly done: string;
  readonly danger?: boolean;
  applies(member: Member, context: Context): unknown;
  /** What to ask before the consequences can be shown. */
  fields?(member: Member, context: Context): Html | false;
  propose(member: Member, context: Context): Proposal | Promise<Proposal>;
}

const isActive = ({ status }: Member): boolean => status === 'active';
const canMail = ({ email }: Member, { outbox }: Context) => outbox.isOn && email;
const hasBillingGrant = ({ grants }: Member): boolean =>
  grants.some(({ source, cancelledAt }) => source === 'billing' && !cancelledAt);
const billingUnchangedNote = (member: Member) =>
  hasBillingGrant(member) && 'What they are billed stays the same, and billing does not undo this.';

/** A proposal that previews one `Action`, and applies it when confirmed. */
async function proposeAction(
  { orderId }: Member,
  { vouchers }: Context,
  action: Action,
  describe: (after: Member) => Proposal['consequences'],
): Promise<Proposal> {
  const { after } = await vouchers.preview(orderId, action, BY_SUPPORT);
  const run = async () => void (await vouchers.act(orderId, action, BY_SUPPORT));
  return { consequences: describe(after), run };
}

function describeReadingEnd({ readsUntil, status, giftDays }: Member, { now }: Context): string {
  if (giftDays && status === 'active') return `The gift will be for ${plural(giftDays, 'day')}.`;
  if (!readsUntil || readsUntil <= now()) return 'They will not be able to read.';
  const day = formatLastDay(readsUntil);
  return status === 'active'
    ? `Their last day of reading will be ${day}.`
    : `They can still read until ${day}, because passes that a device holds can’t be taken back.`;
}

const ALLOW_SECOND_OVERLAP =
  'Allow it anyway. Even more devices can then read at once for a while.';

export const ACTIONS: Record<string, SupportAction> = {
  resend: {
    label: 'Resend the link',
    confirm: 'Send the link',
    done: 'Their link is on its way.',
    applies: (member, context) => isActive(member) && canMail(member, context),
    propose: ({ orderId, email }, { outbox, requestId }) => ({
      consequences: [
        `Their link goes to ${email}.`,
        'It costs nothing. The link stays the same, and their devices keep reading.',
      ],
      run: async () => void (await outbox.add({ orderId, kind: 'link' }, requestId)),
    }),
  },

  show: {
    label: 'Show the link',
    confirm: 'Show the link',
    done: '',
    applies: isActive,
    propose: (member, context) => ({
      consequences: [
        'Whoever has the link can use the subscription, so give it only to the member.',
        'Their history will say that it was shown.',
      ],
      async run() {
        const { link } = await context.vouchers.reveal(member.orderId, BY_SUPPORT);
        return linkPage(context, member, link);
      },
    }),
  },

  replace: {
    label: 'Replace a device',
    confirm: 'Replace the device',
    done: 'The device is replaced, and their new link is on its way.',
    applies: (member) =>
      isActive(member) && (seatedDevices(member).length > 0 || member.overlapUntil),
    fields(member, { form }) {
      const options = seatedDevices(member).map(({ id }, i) => [id, `Device ${i + 1}`] as const);
      const hint = 'They are in the order in which the member set them up.';
      const spec = { name: 'device', label: 'Which device was lost?', hint, value: form.device };
      return options.length > 1 && select(spec, options);
    },
    async propose(member, context) {
      const { vouchers, outbox, form, requestId } = context;
      const { orderId, overlapUntil, email } = member;
      const action = { kind: 'replaceDevice', deviceId: form.device } as const;
      // Forced, so that the consequences can be shown during an overlap too.
      const { after } = await vouchers.preview(orderId, { ...action, force: true }, BY_SUPPORT);
      return {
        consequences: [
          'Their link stops working, and a new one lets another device read at once.',
          after.overlapUntil !== undefined &&
            `The lost device can go on reading until ${formatLastDay(after.overlapUntil)}, so until then you give one more seat than they pay for.`,
          canMail(member, context)
            ? `The new link goes to ${email}.`
            : 'You get the new link to copy.',
          overlapUntil !== undefined &&
            `An earlier replacement or change of plan already gives them extra passes until ${formatLastDay(overlapUntil)}.`,
        ],
        choice: overlapUntil !== undefined && checkbox('force', ALLOW_SECOND_OVERLAP, 'required'),
        async run() {
          const force = Boolean(form.force);
          const { link } = await vouchers.act(orderId, { ...action, requestId, force }, BY_SUPPORT);
          if (canMail(member, context)) {
            return void (await outbox.add({ orderId, kind: 'replaced' }, requestId));
          }
          await vouchers.addToHistory(orderId, 'revealed', BY_SUPPORT);
          return linkPage(context, member, link, notice('The device is replaced.'));
        },
      };
    },
  },

  time: {
    label: 'Give time',
    confirm: 'Give the time',
    done: 'The time is added.',
    applies: ({ cancelledByHand }) => !cancelledByHand,
    fields: (_, { form }) =>
      numberInput({ name: 'days', label: 'Days to give', value: form.days ?? 30 }, MAX_DAYS),
    propose(member, context) {
      const days = wholeNumber(context.form.days, 'Days', MAX_DAYS);
      const action = { kind: 'extend', days, requestId: context.requestId } as const;
      return proposeAction(member, context, action, (after) => [
        `You give ${plural(days, 'day')} for free.`,
        !after.giftDays &&
          `Their subscription will run until ${formatLastDay(after.endsAt)}${isActive(member) ? `, instead of ${formatLastDay(member.endsAt)}` : ''}.`,
        describeReadingEnd(after, context),
        billingUnchangedNote(member),
      ]);
    },
  },

  seats: {
    label: 'Change seats',
    confirm: 'Change the seats',
    done: 'The seats are changed.',
    applies: isActive,
    fields(member, { form }) {
      const hint = 'Each seat is one device that can read at the same time as the others.';
      const value = form.seats ?? member.seats;
      return numberInput({ name: 'seats', label: 'Seats in all', hint, value }, MAX_SEATS);
    },
    propose(member, context) {
      const seats = wholeNumber(context.form.seats, 'Seats', MAX_SEATS);
      if (seats === member.seats) throw refusal(`They already have ${plural(seats, 'seat')}.`);
      const devicesOverLimit = member.devices.length - seats;
      return proposeAction(member, context, { kind: 'change', seats }, (after) => [
        `They will have ${plural(after.seats, 'seat')}, instead of ${member.seats}. Their link stays the same.`,
        devicesOverLimit > 0 &&
          `The last ${plural(devicesOverLimit, 'device')} that they set up will get no more passes.`,
        seats > member.seats && billingUnchangedNote(member),
        seats < member.seats &&
          hasBillingGrant(member) &&
          'Seats that they pay for come back with their next payment.',
      ]);
    },
  },

  plan: {
    label: 'Change plan',
    confirm: 'Change the plan',
    done: 'The plan is changed.',
    applies: (member, { service }) =>
      isActive(member) && (service().plans.length > 1 || Object.keys(member.attributes).length > 0),
    fields: (member, context) => planFields(context, member),
    async propose(member, context) {
      const action = { kind: 'change', ...chosenPlan(context) } as const;
      const { after, changed } = await context.vouchers.preview(member.orderId, action, BY_SUPPORT);
      if (!changed) throw refusal('They are on that plan already.');
      const { planStartsAt: waitsUntil, overlapUntil } = after;
      const force = Boolean(context.form.force);
      const proposal = await proposeAction(member, context, { ...action, force }, () => [
        `They move from ${planName(context, member.plan)} to ${planName(context, after.plan)}. Their link stays the same, and opening it again fetches the new plan.`,
        waitsUntil
          ? `An earlier replacement or change still gives them extra passes, so the new plan waits until ${formatDay(waitsUntil)}.`
          : overlapUntil !== undefined &&
            `The old plan’s passes work beside the new ones until ${formatLastDay(overlapUntil)}, so until then each seat can serve two people.`,
        billingUnchangedNote(member),
      ]);
      const startNow = 'Start it now anyway. Even more people can then read at once for a while.';
      return { ...proposal, choice: waitsUntil !== undefined && checkbox('force', startNow) };
    },
  },

  details: {
    label: 'Edit details',
    confirm: 'Save the details',
    done: 'The details are saved.',
    applies: ({ erasedAt }) => !erasedAt,
    fields: (member, { form }) => contactFields(form.email === undefined ? member : form),
    propose(member, context) {
      const { email = null, name = null, language = null } = givenContact(context.form);
      const action = { kind: 'setContact', email, name, language } as const;
      return proposeAction(member, context, action, (after) => [
        after.email === member.email
          ? 'Their address stays the same.'
          : after.email
            ? `Whoever reads ${after.email} can then get the link and replace a device. Check that the member asked for this.`
            : 'They will have no address, so they can get no mail.',
        `Name: ${after.name ?? 'none'}. Language: ${after.language ?? 'the usual one'}.`,
      ]);
    },
  },

  undo: {
    label: 'Take back what support gave',
    confirm: 'Take it back',
    done: 'What support gave is taken back.',
    applies: ({ grants }) => grants.length > 1 && grants.some(({ source }) => source === 'support'),
    propose: (member, context) =>
      proposeAction(member, context, { kind: 'removeGrant', source: 'support' }, (after) => [
        'The time, seats and plan that support gave are removed. Everything else stays.',
        `They will have ${planName(context, after.plan)}, with ${plural(after.seats, 'seat')}. Their status will be: ${statusName(after.status)}.`,
        describeReadingEnd(after, context),
      ]),
  },

  resume: {
    label: 'Resume',
    confirm: 'Resume the subscription',
    done: 'The subscription is resumed.',
    applies: ({ status }) => status === 'cancelled',
    propose: (member, context) =>
      proposeAction(member, context, { kind: 'resume' }, (after) => [
        isActive(after)
          ? 'Their devices get passes again, and their link works as before.'
          : 'Their time has run out meanwhile, so you must also give time.',
        describeReadingEnd(after, context),
        !member.cancelledByHand &&
          'Billing cancelled it, perhaps after a refund. Resuming charges them nothing.',
      ]),
  },

  cancel: {
    label: 'Cancel',
    confirm: 'Cancel the subscription',
    done: 'The subscription is cancelled.',
    danger: true,
    applies: isActive,
    propose: (member, context) =>
      proposeAction(member, context, { kind: 'cancel' }, (after) => [
        'Their devices get no more passes, until you resume the subscription.',
        describeReadingEnd(after, context),
        hasBillingGrant(member) &&
          `This neither stops nor refunds their payments. Do that in ${stripeIdOf(member) ? 'Stripe' : 'your billing system'}.`,
      ]),
  },

  erase: {
    label: 'Erase',
    confirm: 'Erase the member for good',
    done: 'The member is erased.',
    danger: true,
    applies: ({ erasedAt }) => !erasedAt,
    propose: (member, { vouchers, noteTables, urls }) => ({
      consequences: [
        'Their address and name are removed, with any mail that waits for them. This can’t be undone.',
        'You can no longer find them by address, and they can no longer ask for their link.',
        isActive(member) &&
          'Their subscription goes on, with no name. To end it too, cancel it first.',
        stripeIdOf(member) && 'Stripe keeps its own record of them, which you can delete there.',
      ],
      async run() {
        // If this fails half way, the member is still there to be erased again.
        await noteTables.forget(member.orderId);
        const { orderId } = await vouchers.erase(member.orderId, BY_SUPPORT);
        return { redirect: `${urls.of(orderId)}&done=erase` };
      },
    }),
  },
};
