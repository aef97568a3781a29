// Model-translated from en.ts. No native speaker has reviewed it.

import type { Translation } from '../i18n/catalogue.ts';
import { errorsDe } from '../i18n/errors.ts';
import { basicDe } from './basic.ts';
import type { en } from './en.ts';

export const de: Translation<typeof en> = {
  ...errorsDe,
  ...basicDe,
  'page.paywall.title': 'Für Abonnenten',
  'page.paywall.otherPlan': 'Nicht in Ihrem Abo enthalten',
  'page.paywall.subscribe': 'Abonnieren',
  'page.paywall.setUp': 'Anon-Pass einrichten',
  'page.paywall.newBrowser': 'Neu in diesem Browser?',
  'page.getExtension': 'Erweiterung holen',
  'page.needsComputer':
    'Auf dieser Website braucht Anon-Pass einen Computer mit Chrome, Edge oder Firefox. Auf dem Handy und in Safari funktioniert es nicht.',
  'page.help': 'Brauchen Sie Hilfe?',
  'page.voucher.title': 'Abo einrichten',
  'page.voucher.intro':
    'Mit Anon-Pass prüft diese Website, ob Sie bezahlt haben, ohne zu erfahren, wer Sie sind.',
  'page.voucher.use': 'Auf diesem Gerät nutzen',
  'page.voucher.noScript':
    'Wenn hier keine Schaltfläche erscheint, erlauben Sie Skripte für diese Website oder aktualisieren Sie Ihren Browser.',
  'page.voucher.cut':
    'Diese Adresse enthält keinen vollständigen Gutscheincode. Vielleicht hat Ihr Mailprogramm den Link abgeschnitten.',
  'page.voucher.paste':
    'Kopieren Sie den Link oder den Code aus Ihrer Bestätigung und fügen Sie ihn hier ein. Er hat acht Gruppen aus je vier Zeichen.',
  'page.voucher.inPage': 'Was ohne die Erweiterung geschützt ist',
  'page.voucher.promise':
    'Keine Anfrage, die Anon-Pass an diese Website weitergibt, enthält zugleich das Cookie Ihres Kontos und eine Lesesitzung oder ein Cookie aus einem anderen Besuch. Dafür werden die Cookies dieser Website gelöscht, und Sie werden abgemeldet.',
  'page.voucher.limits':
    'Das gilt nicht für Protokolle, die vor Anon-Pass entstehen, für die Skripte der Website und ihren Speicher, für Ihre Eingaben, für andere Werte in Adressen und für die zeitliche Nähe zu einem Kauf, zum Laden neuer Pässe oder zu einer Kontoseite.',
  'page.voucher.trust':
    'Der Anbieter liefert diesen Code aus und könnte Sie weiterhin an Ihrer Verbindung oder IP-Adresse erkennen. Die Erweiterung schützt mehr.',
  'page.voucher.withExtension': 'Mit der Erweiterung, am Computer',
  'page.voucher.step1': 'Anon-Pass-Erweiterung holen',
  'page.voucher.byHand':
    'Installieren Sie sie über den Link in Ihrer Bestätigung. Haben Sie sie als Ordner, öffnen Sie chrome://extensions, schalten den Entwicklermodus ein und wählen „Entpackte Erweiterung laden“. In Firefox öffnen Sie about:debugging und laden sie als temporäres Add-on.',
  'page.voucher.step2': 'Auf ihr Symbol in der Symbolleiste klicken',
  'page.voucher.puzzle': 'Es kann hinter dem Puzzleteil liegen.',
  'page.voucher.found':
    'Mit dem Klick darf sie Ihren Gutscheincode aus der Adresse dieser Seite übernehmen.',
  'page.voucher.step3': 'Bestätigen',
  'page.voucher.afterwards':
    'Danach öffnen sich Seiten für Abonnenten von selbst. Halten Sie den Code geheim: Wer ihn hat, kann Ihren Platz belegen.',
  'page.voucher.terminal': 'Stattdessen im Terminal',
  'page.voucher.stillSees':
    'Die Website sieht weiterhin Ihre IP-Adresse, Ihren Browser und was Sie innerhalb einer Sitzung öffnen.',
  'page.account.title': 'Diese Seite gehört zu Ihrem Konto',
  'page.account.text':
    'Sie lesen gerade anonym. Wenn Sie fortfahren, tragen alle Seiten, die Sie danach öffnen, Ihren Namen.',
  'page.account.use': 'Mein Konto verwenden',
  'page.account.later':
    'Um danach anonym zu lesen, wählen Sie auf einer Seite für Abonnenten „Wieder anonym werden“.',
  'page.account.stay': 'Anonym bleiben',
  'page.switching.title': 'Wechsel zu Ihrem Konto',
  'page.switching.continue': 'Weiter',
  'page.placeholder.title': 'Diese Seite wurde beiseitegelegt',
  'page.placeholder.text':
    'Sie war geöffnet, als Sie in einem anderen Tab Ihre Identität gewechselt haben, und hätte die alte mit der neuen verknüpfen können.',
  'page.placeholder.timing':
    'Wer direkt nach einem Kauf oder nach der Nutzung des Kontos liest, kann damit in Verbindung gebracht werden. Etwas zu warten ist sicherer.',
  'page.placeholder.open': 'Wieder öffnen',
  'page.error.title': 'Der Proxy kann diese Seite nicht zeigen',
  'page.error.home': 'Zur Startseite der Website',
  'notice.opening': 'Wird mit Ihrem Abo geöffnet …',
  'notice.working': 'Einen Moment …',
  'notice.countdown': 'Öffnet sich in {seconds} s, sobald die letzte Sitzung abgelaufen ist.',
  'notice.page_ready': 'Die ganze Seite ist bereit. Beim Öffnen geht Ihre Eingabe verloren.',
  'notice.pass_in_use':
    'Ihr Abo ist auf einem anderen Gerät in Gebrauch. Wenn Sie hier fortfahren, hält es dort an.',
  'notice.session_contested':
    'Ein anderes Gerät hat Ihr Abo angefordert, daher hat dieses angehalten.',
  'notice.using_account':
    'Sie verwenden Ihr Konto, daher tragen die Seiten Ihren Namen. Wenn Sie anonym werden, werden Sie abgemeldet.',
  'notice.account_cookies':
    'Diese Website hat Cookies, die Ihren Namen tragen können. Wenn Sie anonym werden, werden sie gelöscht und Sie abgemeldet.',
  'notice.unsaved_text':
    'Auf einer geöffneten Seite dieser Website steht Text von Ihnen, der verloren ginge.',
  'notice.no_pass':
    'Dieses Gerät hat keine Pässe mehr. Beim Laden neuer Pässe erfährt der Anbieter, dass Sie hier sind, und kann Ihnen die nächste Seite zuordnen.',
  'notice.not_subscribed': 'Dieser Browser hat Ihr Abo nicht mehr. Sie können es wiederherstellen.',
  'notice.starts_later': 'Ihr Abo hat noch nicht begonnen.',
  'notice.order_ended': 'Ihr Abo ist abgelaufen.',
  'notice.order_cancelled': 'Ihr Abo wurde gekündigt.',
  'notice.seat_lost':
    'Ihr Abo wurde auf ein anderes Gerät übertragen. Dieses braucht einen neuen Link.',
  'notice.plan_offered': 'Ihr Tarif hat sich geändert. Nehmen Sie den neuen an, um weiterzulesen.',
  'notice.cookies_refused':
    'Dieser Browser hat das Cookie der Website nicht behalten. Erlauben Sie Cookies für diese Website und versuchen Sie es erneut.',
  'notice.needs_https':
    'Dieser Browser behält das Cookie eines Abos nur bei https. Öffnen Sie die https-Adresse der Website oder verwenden Sie Chrome oder Firefox.',
  'notice.wipe_required': 'Die Cookies der Website haben sich während des Löschens geändert.',
  'notice.session_not_received':
    'Die Website hat Ihre Sitzung nicht erhalten. Vielleicht liefert ein Cache eine alte Kopie dieser Seite.',
  'notice.form':
    'Was Sie mit diesem Formular senden, gibt diesem Besuch einen Namen: Die Website kann es mit den eben gelesenen Seiten verknüpfen.',
  'choice.takeOver': 'Hier fortfahren',
  'choice.topUp': 'Neue Pässe laden',
  'choice.checkAgain': 'Erneut prüfen',
  'choice.reload': 'Öffnen',
  'choice.goAnonymous': 'Wieder anonym werden',
  'choice.discardText': 'Trotzdem fortfahren',
  'choice.renew': 'Verlängern',
  'choice.plans': 'Tarife ansehen',
  'choice.mailLink': 'Link per E-Mail senden',
  'choice.replace': 'Ich habe mein Gerät verloren',
  'choice.cancel': 'Abbrechen',
  'panel.voucherField': 'Gutscheincode oder Link',
  'panel.useVoucher': 'Gutschein einlösen',
  'panel.addVoucher': 'Gutschein hinzufügen',
  'panel.noLink': 'Sie finden Ihren Link nicht?',
  'panel.seatTaken':
    'Dieser Link wird schon in einem anderen Browser verwendet, vielleicht in dem Ihrer Mail-App. Holen Sie Ihr Abo von dort.',
  'panel.restore': 'Abo wiederherstellen',
  'panel.restoreHow':
    'Das belegt keinen weiteren Platz. Liegt Ihr Abo in einem anderen Browser, öffnen Sie dort diese Seite und wählen Sie „Auf einem anderen Gerät nutzen“.',
  'panel.restoreButton': 'Wiederherstellen',
  'panel.restoreLost': 'Kein Passkey, kein Code und kein anderer Browser mehr?',
  'panel.askPublisher': 'Bitten Sie den Anbieter um einen neuen Link.',
  'panel.noSeatForCode': 'Zu diesem Wiederherstellungscode gibt es hier kein Abo.',
  'panel.noSeatForPasskey': 'Zu diesem Passkey gibt es hier kein Abo.',
  'panel.subscribed': 'Ihr Abo ist auf diesem Gerät',
  'panel.plan': '{name}, bis {end:date}',
  'panel.justBought':
    'Wer direkt nach einem Kauf liest, kann damit in Verbindung gebracht werden. Etwas zu warten ist sicherer.',
  'panel.planOffer':
    'Der Anbieter bietet Ihnen den Tarif „{name}“ an. Nehmen Sie ihn nur an, wenn Sie eine Änderung erwartet haben.',
  'panel.acceptPlan': '{name} annehmen',
  'panel.read': 'Jetzt lesen',
  'panel.newIdentity': 'Neue Identität',
  'panel.countdown': 'Die letzte Sitzung ist beendet. Die nächste kann in {seconds} s beginnen.',
  'panel.nextSession': 'Ihre nächste Seite beginnt eine neue Sitzung.',
  'panel.consent': '{name} ({value}) Seiten zeigen, die danach fragen',
  'panel.recoveryCode': 'Wiederherstellungscode',
  'panel.keepSecret':
    'Ihr Passkey stellt dieses Abo wieder her, dieser Code ebenso. Halten Sie ihn geheim.',
  'panel.saveCode':
    'Bewahren Sie ihn sicher auf. Nur er holt Ihr Abo zurück, wenn dieser Browser es vergisst, wie Safari nach einer Woche ohne Besuch.',
  'panel.otherDevice': 'Auf einem anderen Gerät nutzen',
  'panel.otherDeviceHow':
    'Scannen Sie dies mit der Kamera des anderen Geräts oder öffnen Sie den Link im anderen Browser. Wer eines von beiden hat, kann Ihr Abo nutzen.',
  'panel.qrCode': 'QR-Code des Links',
  'panel.link': 'Link',
  'panel.handOver':
    'Dieser Link bringt ein Abo von einem anderen Gerät. Fahren Sie nur fort, wenn es Ihr eigenes ist: Wer den Link erstellt hat, könnte erkennen, was Sie lesen.',
  'panel.handOverButton': 'Auf dieses Gerät holen',
  'panel.handOverReplaces':
    'Auf diesem Gerät liegt ein anderes Abo, das ersetzt würde. Sichern Sie zuerst seinen Wiederherstellungscode.',
  'panel.handOverReplace': 'Ersetzen',
  'panel.topUp': 'Pässe laden',
  'panel.passesUntil': 'Ihre Pässe reichen bis {end:date}.',
  'panel.topUpHow':
    'Neue werden beim Lesen geladen. Wenn Sie sie jetzt laden, erfährt der Anbieter, dass Sie hier sind.',
  'panel.toppedUp': 'Dieses Gerät hat alle Pässe, die ihm zustehen.',
  'panel.checked': 'Soeben geprüft.',
  'panel.remove': 'Von diesem Gerät entfernen',
  'panel.removeHow':
    'Der Platz bleibt belegt. Nur der Passkey oder der Wiederherstellungscode holt das Abo zurück, der Gutscheinlink nicht.',
  'panel.removeButton': 'Entfernen',
  'panel.startAgain': 'Neu beginnen',
  'panel.startAgainHow': 'Sie brauchen dann Ihren Passkey oder Wiederherstellungscode.',
  'panel.discard': 'Beschädigtes Wallet verwerfen',
  'passkey.use': 'Mit Passkey nutzen',
  'passkey.why':
    'Ein Passkey holt Ihr Abo zurück, wenn dieser Browser es vergisst, wie Safari nach einer Woche ohne Besuch. Sie werden nach einem vorhandenen gefragt und erstellen sonst einen. Nachträglich geht das nicht.',
  'passkey.restore': 'Mit Passkey wiederherstellen',
  'passkey.tooLate':
    'Ihr früherer Versuch war erfolgreich, daher wurde kein Passkey erstellt. Sichern Sie den Wiederherstellungscode.',
  'passkey.notHere':
    'Es wurde kein Passkey verwendet. Manche Browser fragen nur in einem eigenen Fenster danach.',
  'passkey.inWindow': 'In eigenem Fenster versuchen',
  'passkey.cancelled': 'Die Passkey-Abfrage wurde abgebrochen.',
  'passkey.windowClosed':
    'Das Fenster wurde geschlossen oder blockiert, bevor der Passkey verwendet wurde.',
  'passkey.unfit':
    'Dieser Passkey kann kein Abo aufnehmen. Sie können ihn löschen und stattdessen einen Wiederherstellungscode verwenden.',
  'passkey.name': 'Abo bei {site}, {day:date}',
  'passkey.window': 'Der Passkey enthält Ihr Abo. Die Website erfährt nichts von ihm.',
  'passkey.make': 'Passkey erstellen',
  'passkey.existing': 'Vorhandenen Passkey nutzen',
};
