// What a reader sees on the gateway's pages (`page.`) and in the in-page client (all the rest).
// Publishers name these keys in their config, so add keys and rename none.

import { errorsEn } from '../i18n/errors.ts';
import { basicEn } from './basic.ts';

export const en = {
  ...errorsEn,
  ...basicEn,
  'page.paywall.title': 'For subscribers',
  'page.paywall.otherPlan': 'Not part of your subscription',
  'page.paywall.subscribe': 'Subscribe',
  'page.paywall.setUp': 'Set up Anon-Pass',
  'page.paywall.newBrowser': 'New to this browser?',
  'page.getExtension': 'Get the extension',
  'page.needsComputer':
    'On this site, Anon-Pass needs a computer with Chrome, Edge or Firefox. It does not work on a phone or in Safari.',
  'page.help': 'Need help?',
  'page.voucher.title': 'Set up your subscription',
  'page.voucher.intro':
    'With Anon-Pass, this site checks that you have paid without learning which subscriber you are.',
  'page.voucher.use': 'Use on this device',
  'page.voucher.noScript':
    'If no button appears here, allow scripts for this site, or update your browser.',
  'page.voucher.cut':
    'This address has no whole voucher code in it; your mail program may have cut the link.',
  'page.voucher.paste':
    'Copy the link or the code from your receipt, and paste it here. It has eight groups of four characters.',
  'page.voucher.inPage': 'What is protected without the extension',
  'page.voucher.promise':
    'No request that Anon-Pass passes to this site holds both your account’s cookie and a reading session, or a cookie from another visit. To that end, it clears this site’s cookies, which signs you out.',
  'page.voucher.limits':
    'That does not cover logs kept in front of Anon-Pass, the site’s scripts and what they store, what you type, other values in addresses, or timing near a purchase, a top-up or an account page.',
  'page.voucher.trust':
    'The publisher serves this code, and could still track you by your connection or address. The extension protects more.',
  'page.voucher.withExtension': 'With the extension, on a computer',
  'page.voucher.step1': 'Get the Anon-Pass extension',
  'page.voucher.byHand':
    'Install it from the link on your receipt. If you have it as a folder, open chrome://extensions, turn on Developer mode and choose Load unpacked; in Firefox, open about:debugging and load it as a temporary add-on.',
  'page.voucher.step2': 'Click its button in the toolbar',
  'page.voucher.puzzle': 'It may be behind the puzzle piece.',
  'page.voucher.found': "The click lets it take your voucher code from this page's address.",
  'page.voucher.step3': 'Confirm',
  'page.voucher.afterwards':
    "From then on, subscribers' pages open by themselves. Keep the code private: whoever has it can take your seat.",
  'page.voucher.terminal': 'From a terminal instead',
  'page.voucher.stillSees':
    'The site still sees your IP address, your browser and what you open within one session.',
  'page.account.title': 'This page is part of your account',
  'page.account.text':
    'You are reading anonymously. If you go on, pages that you open from then on carry your name.',
  'page.account.use': 'Use my account',
  'page.account.later':
    'To read anonymously afterwards, choose “Go anonymous again” on any subscribers’ page.',
  'page.account.stay': 'Stay anonymous',
  'page.switching.title': 'Switching to your account',
  'page.switching.continue': 'Continue',
  'page.placeholder.title': 'This page was put aside',
  'page.placeholder.text':
    'It was open while you changed your identity in another tab, and could have tied the old one to the new.',
  'page.placeholder.timing':
    'Reading straight after a purchase, or after using your account, can be tied to it. Waiting a while is safer.',
  'page.placeholder.open': 'Open it again',
  'page.error.title': "The proxy can't show this page",
  'page.error.home': "Go to the site's front page",
  'notice.opening': 'Opening this with your subscription…',
  'notice.working': 'One moment…',
  'notice.countdown': 'This opens in {seconds} s, once the last session has run out.',
  'notice.page_ready': 'The whole page is ready. Opening it clears what you typed.',
  'notice.pass_in_use':
    'Your subscription is in use on another device. If you continue here, it stops there.',
  'notice.session_contested':
    'Another device asked for your subscription, so this one has stopped.',
  'notice.using_account':
    'You are using your account, so pages carry your name. Going anonymous signs you out.',
  'notice.account_cookies':
    'This site has cookies that may carry your name. Going anonymous clears them, and signs you out.',
  'notice.unsaved_text': 'An open page of this site has text that you typed, which would be lost.',
  'notice.no_pass':
    'This device has run out of passes. Fetching more tells the publisher that you are here, so the page that you open next can be tied to you.',
  'notice.not_subscribed': 'This browser no longer has your subscription. You can restore it.',
  'notice.starts_later': 'Your subscription has not begun yet.',
  'notice.order_ended': 'Your subscription has ended.',
  'notice.order_cancelled': 'Your subscription was cancelled.',
  'notice.seat_lost': 'Your subscription was moved to another device. This one needs a new link.',
  'notice.plan_offered': 'Your plan has changed. Accept the new one to go on.',
  'notice.cookies_refused':
    'This browser did not keep the site’s cookie. Allow cookies for this site, then try again.',
  'notice.needs_https':
    'This browser keeps a subscription’s cookie only on https. Open the site’s https address, or use Chrome or Firefox.',
  'notice.wipe_required': 'The site’s cookies changed while they were being cleared.',
  'notice.session_not_received':
    'The site did not get your session. A cache may be serving an old copy of this page.',
  'notice.form':
    'What you send with this form names this visit: the site can tie it to the pages that you have just read.',
  'choice.takeOver': 'Continue here',
  'choice.topUp': 'Top up now',
  'choice.checkAgain': 'Check again',
  'choice.reload': 'Open it',
  'choice.goAnonymous': 'Go anonymous again',
  'choice.discardText': 'Go on anyway',
  'choice.renew': 'Renew',
  'choice.plans': 'See the plans',
  'choice.mailLink': 'E-mail me my link',
  'choice.replace': 'I lost my device',
  'choice.cancel': 'Cancel',
  'panel.voucherField': 'Voucher code or link',
  'panel.useVoucher': 'Use this voucher',
  'panel.addVoucher': 'Add this voucher',
  'panel.noLink': 'Can’t find your link?',
  'panel.seatTaken':
    'This link is already in use in another browser, perhaps the one inside your mail app. Bring your subscription over from there.',
  'panel.restore': 'Restore a subscription',
  'panel.restoreHow':
    'This uses no further seat. If another browser has your subscription, open this page there and choose “Use on another device”.',
  'panel.restoreButton': 'Restore',
  'panel.restoreLost': 'No passkey, code or other browser left?',
  'panel.askPublisher': 'Ask the publisher for a new link.',
  'panel.noSeatForCode': 'That recovery code has no seat here.',
  'panel.noSeatForPasskey': 'That passkey has no seat here.',
  'panel.subscribed': 'Your subscription is on this device',
  'panel.plan': '{name}, until {end:date}',
  'panel.justBought':
    'Reading straight after a purchase can be tied to it. Waiting a while is safer.',
  'panel.planOffer':
    'The publisher offers you the plan “{name}”. Accept it only if you expected a change.',
  'panel.acceptPlan': 'Accept {name}',
  'panel.read': 'Start reading',
  'panel.newIdentity': 'New identity',
  'panel.countdown': 'The last session has ended. The next can begin in {seconds} s.',
  'panel.nextSession': 'Your next page starts a new session.',
  'panel.consent': 'Show {name} ({value}) to pages that ask',
  'panel.recoveryCode': 'Recovery code',
  'panel.keepSecret':
    'Your passkey restores this subscription, and so does this code. Keep it secret.',
  'panel.saveCode':
    'Save this somewhere private. You need it if this browser forgets your subscription, as Safari does after a week away.',
  'panel.otherDevice': 'Use on another device',
  'panel.otherDeviceHow':
    'Scan this with the other device’s camera, or open the link in the other browser. Whoever has either can use your subscription.',
  'panel.qrCode': 'QR code of the link',
  'panel.link': 'Link',
  'panel.handOver':
    'This link brings a subscription from another device. Go on only if it is your own: whoever made the link could recognise what you read.',
  'panel.handOverButton': 'Bring it to this device',
  'panel.handOverReplaces':
    'This device has another subscription, which would be replaced. Save its recovery code first.',
  'panel.handOverReplace': 'Replace it',
  'panel.topUp': 'Top up',
  'panel.passesUntil': 'You have passes until {end:date}.',
  'panel.topUpHow':
    'More are fetched while you read. Fetching them now tells the publisher that you are here.',
  'panel.toppedUp': 'This device has every pass that is due.',
  'panel.checked': 'Checked just now.',
  'panel.remove': 'Remove from this device',
  'panel.removeHow':
    'Its seat stays taken. Only its passkey or recovery code brings it back, and the voucher link does not.',
  'panel.removeButton': 'Remove',
  'panel.startAgain': 'Start again',
  'panel.startAgainHow': 'You will need your passkey or recovery code.',
  'panel.discard': 'Discard the damaged wallet',
  'passkey.use': 'Use with a passkey',
  'passkey.why':
    'A passkey brings your subscription back if this browser forgets it, as Safari does after a week away. You are asked for one that you have, and otherwise make one. It cannot be added later.',
  'passkey.restore': 'Restore with a passkey',
  'passkey.tooLate':
    'Your earlier try had gone through, so no passkey was made. Save the recovery code.',
  'passkey.notHere': 'No passkey was used. Some browsers ask for one only in a separate window.',
  'passkey.inWindow': 'Try in a window of its own',
  'passkey.cancelled': 'The passkey was cancelled.',
  'passkey.windowClosed': 'The window was closed or blocked before the passkey was used.',
  'passkey.unfit':
    'This passkey cannot hold a subscription. You can delete it, and use a recovery code instead.',
  'passkey.name': 'Subscription to {site}, {day:date}',
  'passkey.window': 'The passkey holds your subscription. The site is told nothing of it.',
  'passkey.make': 'Make a passkey',
  'passkey.existing': 'Use your passkey',
} as const;
