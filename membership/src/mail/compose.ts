// Builds the message for a mail job from the order's current address, language and link.

import { MEMBER_PATH } from '../../../common/src/account-paths.ts';
import type { Dependencies } from '../dependencies.ts';
import { ignoreCode, type Member, stripeIdOf } from '../orders.ts';
import type { QueuedMail } from './outbox.ts';
import type { Message } from './smtp.ts';
import type { Render, TemplateName } from './templates.ts';

/** Returns `undefined` if the order has no address any more, or the message no longer applies. */
export type Compose = (job: QueuedMail) => Promise<Message | undefined>;

export function composer(deps: Dependencies, render: Render, defaultLanguage = 'en'): Compose {
  const { vouchers, oneTimeLinks } = deps;

  /**
   * Picks the template and its link. A member whose order has ended is told so only if they asked
   * for the mail themselves, which `requestedIn` shows.
   */
  async function contentOf(
    { kind, requestedIn }: QueuedMail,
    member: Member,
    help: string,
  ): Promise<[TemplateName, link?: string] | undefined> {
    if (kind === 'billing' && !stripeIdOf(member)) return ['no-billing'];
    if (kind !== 'billing' && member.status !== 'active') return requestedIn && ['ended'];
    if (kind === 'billing' || kind === 'lost-device') {
      return [kind, `${help}/${kind}/confirm#${await oneTimeLinks.issue(member, kind)}`];
    }
    const { link } = await vouchers.reveal(member.orderId);
    return [kind === 'link' && member.giftDays ? 'gift' : kind, link];
  }

  return async (job) => {
    const member = await vouchers.member(job.orderId).catch(ignoreCode('order_unknown'));
    if (!member?.email) return undefined;
    const { name: site, origins, authUrl, plans } = deps.service();
    const help = authUrl + MEMBER_PATH;
    const [template, link = ''] = (await contentOf(job, member, help)) ?? [];
    if (!template) return undefined;
    const plan = plans.find(({ id }) => id === member.plan)?.name ?? member.plan;
    const values = { site, home: origins[0] as string, help, link, plan };
    const personal = { name: member.name ?? '', days: member.giftDays ?? 0 };
    const languages = [member.language ?? [], job.requestedIn ?? [], defaultLanguage].flat();
    const content = render(template, languages, { ...values, ...personal });
    return { id: job.id, to: member.email, ...content };
  };
}
