// Model-translated.

import type { Translation } from '../../../common/src/i18n/catalogue.ts';
import { errorsDe } from '../../../common/src/i18n/errors.ts';
import type { en } from './en.ts';

export const de: Translation<typeof en> = {
  ...errorsDe,
  name: 'Anon-Pass',
  badge_none: 'Anon-Pass',
  badge_live: 'Anon-Pass: anonyme Sitzung',
  badge_waiting: 'Anon-Pass: Sitzung wird gestartet',
  badge_paused: 'Anon-Pass: auf dieser Website pausiert',
  badge_attention: 'Anon-Pass braucht Ihre Aufmerksamkeit',
  seconds: '{count} s',
  minutes: { one: '{count} Minute', other: '{count} Minuten' },
  saved: 'Gespeichert.',
  tryAgain: 'Erneut versuchen',
  welcomeTitle: 'Einmal zahlen. Unerkannt lesen.',
  welcomeLead:
    'Anon-Pass beweist einer Website, dass Sie ein Abo haben, ohne ihr zu verraten, welches.',
  welcomeStep1: 'Heften Sie Anon-Pass an die Symbolleiste',
  welcomeDetail1: 'Sie finden es unter der Schaltfläche für Erweiterungen.',
  welcomeStep2: 'Öffnen Sie den Link in Ihrem Beleg',
  welcomeDetail2:
    'Klicken Sie dann auf Anon-Pass und bestätigen Sie. Die Erweiterung bittet nur um Zugriff auf die Domain dieser Website.',
  welcomeStep3: 'Lesen oder hören Sie',
  welcomeDetail3:
    'Anon-Pass meldet sich von selbst an und gibt Ihnen für jeden Besuch eine neue Identität.',
  welcomeRestore: 'Von einem anderen Gerät wiederherstellen',
  welcomeLimitsTitle: 'Was eine Website weiterhin sieht',
  welcomeLimits:
    'Ihre IP-Adresse, solange Sie keinen Proxy einrichten, Merkmale Ihres Geräts wie die Bildschirmgröße, und was Sie innerhalb eines Besuchs tun. Das Popup zeigt für jede Website, was verborgen bleibt und was nicht.',
  welcomeNoTelemetry:
    'Anon-Pass spricht nur mit den Diensten, die Sie abonniert haben, und meldet niemandem etwas.',
  enterCode: 'Gutscheincode eingeben',
  subscribeTitle: 'Abo hinzufügen',
  addressOrLink: 'Adresse der Website, Gutscheinlink oder Code',
  siteAddress: 'Adresse der Website',
  continue: 'Weiter',
  subscribeQuestion: '{name} abonnieren?',
  subscribeLead:
    'Für Ihren Gutschein erhalten Sie Pässe, die diese Website prüfen, aber nicht zu Ihnen zurückverfolgen kann.',
  voucherCode: 'Gutscheincode',
  subscribe: 'Abonnieren',
  termsAccess: 'Anon-Pass verwaltet künftig diese Adressen und den Rest ihrer Domains:',
  termsWipe:
    'Jetzt und bei jeder neuen Identität schließt es deren Tabs und löscht deren Cookies und gespeicherte Daten. Dadurch werden Sie von allen Konten auf diesen Domains abgemeldet.',
  fingerprint: 'Fingerabdruck des Dienstes',
  fingerprintHint: 'Alle Abonnenten sollten denselben sehen.',
  accessRefused:
    'Ohne diesen Zugriff geht es nicht. Versuchen Sie es erneut und wählen Sie „Zulassen“.',
  subscribed: 'Sie haben {name} abonniert',
  subscribedLead: 'Öffnen Sie eine Seite für Abonnenten, und Anon-Pass meldet sich von selbst an.',
  subscribedTiming:
    'Eine wenig besuchte Website könnte erraten, dass der nächste Besuch von der Person kommt, die gerade abonniert hat. Wenn Ihnen das wichtig ist, warten Sie eine Weile.',
  goToSite: 'Zu {host}',
  saveRecoveryCode: 'Wiederherstellungscode sichern',
  restoreTitle: 'Abo zurückholen',
  restoreQuestion: '{name} zurückholen?',
  restore: 'Zurückholen',
  acceptMove: 'Neue Adresse verwenden',
  planUntil: '{plan}, bis {end:date}',
  planEnded: '{plan}, beendet am {end:date}',
  session_idle: 'Keine Sitzung. Sie beginnt, sobald eine Seite sie braucht.',
  session_connecting: 'Verbindung wird hergestellt …',
  session_live: 'Anonyme Sitzung läuft',
  session_paused: 'Pausiert. Diese Website kann erkennen, wer Sie sind.',
  waiting_new_identity: 'Neue Identität in',
  waiting_pass_in_use: 'Wechsel hierher in',
  waiting_upgrade: 'Bereit in',
  why_new_identity:
    'Ihre letzte Sitzung muss erst ablaufen, sonst könnte die Website beide verknüpfen.',
  why_pass_in_use:
    'Das andere Gerät behält die Sekunden, die es schon hat. Hat es mehr, beginnt der Countdown noch einmal.',
  why_upgrade: 'Eine Sitzung kann nur alle paar Sekunden ändern, was sie zeigt.',
  gateTitle: 'Einen Moment',
  newIdentity: 'Neue Identität',
  useAccount: 'Mein Konto verwenden',
  resume: 'Wieder anonym werden',
  mode: 'Identität wechseln',
  mode_visit: 'Bei jedem Besuch',
  mode_page: 'Bei jeder Seite',
  mode_manual: 'Nur auf meinen Wunsch',
  modeHint_visit: 'Im Hintergrund, kurz nachdem Sie die Website geschlossen oder verlassen haben.',
  modeHint_page: 'Seite für Seite, mit kurzer Wartezeit vor jeder bezahlten.',
  modeHint_manual: 'Die Website behält ihre Cookies, bis Sie eine neue Identität wählen.',
  exposure: 'Was diese Website erkennen kann',
  hiddenFromSite: 'Verborgen',
  visibleToSite: 'Nicht verborgen',
  noSubscriptionHere: 'Kein Abo für diese Website',
  noSubscriptionHint:
    'Öffnen Sie den Link in Ihrem Beleg und klicken Sie erneut auf diese Schaltfläche, oder geben Sie den Code ein.',
  privateWindow: 'In privaten Fenstern aus',
  privateWindowHint:
    'Diese Website hat hier keine Sitzung. Um sie in privaten Fenstern zu lesen, wählen Sie für sie in den Einstellungen „Streng“.',
  parkedTitle: 'Diese Seite stammt von einer früheren Identität',
  parkedLead:
    'Sie wird nicht geladen, damit die Website jene Identität nicht mit Ihrer nächsten verknüpfen kann.',
  openAgain: 'Erneut öffnen',
  oldTabTitle: 'Diesen Link öffnen?',
  oldTabLead:
    'Er kommt aus einem Tab, der schon offen war, bevor Anon-Pass ihn beobachten konnte. Hat die Website diesen Tab geöffnet, könnte der Link Sie verraten. Haben Sie ihn selbst geöffnet, fahren Sie fort.',
  openLink: 'Link öffnen',
  parkedHint:
    'Die Website kann Sie an einer Adresse erkennen, die nur Sie erhalten haben, etwa der eines Belegs.',
  failure_other: 'Anon-Pass konnte sich nicht anmelden',
  failure_pass_in_use: 'Auf einem anderen Gerät in Gebrauch',
  failure_session_contested: 'Ein anderes Gerät möchte weitermachen',
  failure_consent_required: 'Diese Seite fragt etwas über Sie',
  failure_access_needed: 'Der Zugriff auf diese Website wurde entzogen',
  failure_setup_needed: 'Diese Website einrichten',
  failure_site_refuses: 'Die Website lehnt Ihre Sitzung ab',
  failure_clock_wrong: 'Die Uhr dieses Geräts geht falsch',
  failure_time_ran_backwards: 'Anmeldung gestoppt: Die Uhr der Website lief rückwärts',
  failure_network_error: 'Die Website ist nicht erreichbar',
  failure_key_mismatch: 'Anmeldung gestoppt: Die Website hat einen Schlüssel geändert',
  failure_mirror_mismatch: 'Anmeldung gestoppt: Der Spiegel weicht ab',
  failure_mirror_unavailable: 'Anmeldung gestoppt: Der Spiegel antwortet nicht',
  failure_service_changed: 'Anmeldung gestoppt: Dies ist ein anderer Dienst',
  failure_no_pass: 'Ihre Pässe sind abgelaufen',
  failure_plan_required: 'Nicht in Ihrem Tarif enthalten',
  failure_wallet_damaged: 'Das Wallet ist nicht lesbar',
  failure_wallet_too_new: 'Das Wallet ist nicht lesbar',
  failure_origins_unapproved: 'Diese Website hat eine Adresse hinzugefügt',
  failure_rules_refused: 'Diese Website bleibt geschlossen',
  failure_proxy_overruled: 'Diese Website bleibt geschlossen',
  failure_containers_off: 'Anon-Pass braucht die Tab-Umgebungen von Firefox',
  failure_always_private: 'Anon-Pass braucht normale Fenster',
  'error.access_needed':
    'Ohne ihn kann Anon-Pass sich nicht anmelden und Ihre Besuche nicht trennen.',
  'error.setup_needed':
    'Dieses Abo ist in diesem Browser neu, oder die Website hat eine Adresse hinzugefügt.',
  'error.site_refuses':
    'Sie verlangt trotz gelungener Anmeldung weiter ein Abo. Laden Sie die Seite neu, oder wenden Sie sich an den Anbieter.',
  'error.browser_error':
    'Der Browser hat eine Anfrage von Anon-Pass abgelehnt. Versuchen Sie es erneut. Seine Meldung: {cause}',
  'error.rules_refused':
    'Der Browser hat die Regeln abgelehnt, die Ihre Besuche auf dieser Website trennen, vielleicht weil sie so viele Adressen nennt. Ihre anderen Websites sind nicht betroffen. Wenden Sie sich an den Anbieter.',
  'error.proxy_overruled':
    'Eine andere Erweiterung oder eine Richtlinie steuert den Proxy, deshalb sind abonnierte Websites gesperrt. Entfernen Sie sie, oder schalten Sie den Proxy in Anon-Pass aus.',
  'error.containers_off':
    'Jeder Besuch braucht eine eigene Tab-Umgebung, und diese sind ausgeschaltet. Aktivieren Sie „Tab-Umgebungen“ in den Einstellungen von Firefox, und versuchen Sie es erneut.',
  'error.always_private':
    'Mit „Chronik niemals anlegen“ ist jedes Fenster privat und kann keine Tab-Umgebung enthalten. Lassen Sie in den Datenschutz-Einstellungen von Firefox eine Chronik anlegen, oder lassen Sie sie beim Beenden löschen.',
  stopHint:
    'Anon-Pass meldet sich bei dieser Website erst wieder an, wenn Sie es hier verlangen. Jeder Versuch kann einer unehrlichen Website ein wenig über Ihr Wallet verraten. Versuchen Sie es also nicht immer weiter, wenn diese Meldung wiederkommt.',
  topUpNowHint:
    'Wenn Sie jetzt nach Änderungen sehen, erfährt die Website, wer Sie sind, und kann diese Seite mit Ihrem Namen verknüpfen. Sie können stattdessen warten: Wenn Ihr Abo bezahlt ist, kommen neue Pässe von selbst. Wählen Sie danach „Erneut versuchen“.',
  continueHere: 'Hier weitermachen',
  allowAccess: 'Zugriff erlauben',
  domainAccessTitle: 'Die ganze Domain der Website erlauben',
  domainAccessLead:
    'Anon-Pass hat nur Zugriff auf die genannten Adressen. Eine unehrliche Website könnte Ihnen eine eigene Liste geben und Sie später daran wiedererkennen.',
  setUp: 'Zustimmen und einrichten',
  consentIntro: '{name} möchte wissen:',
  consentHint:
    'Die Website sieht das dann in jeder Sitzung. In den Einstellungen können Sie es zurücknehmen.',
  consentAgree: 'Zeigen',
  consentRefuse: 'Verborgen lassen',
  consentField: 'Der Website „{attribute}: {value}“ zeigen',
  subscriptionsAndSettings: 'Abos und Einstellungen',
  section_subscriptions: 'Abos',
  section_privacy: 'Privatsphäre',
  section_backup: 'Sicherung',
  translation:
    'Anon-Pass spricht die Sprache Ihres Browsers: Englisch oder Deutsch. Die deutschen Texte hat ein Sprachmodell übersetzt.',
  noSubscriptions: 'Noch keine. Öffnen Sie den Link in Ihrem Beleg, oder geben Sie den Code ein.',
  keys: 'Fingerabdruck und Spiegel',
  mirror: 'Spiegel des Verzeichnisses',
  saveMirror: 'Spiegel speichern',
  mirrorHint:
    'Freiwillig. Die Adresse einer Kopie, die jemand anderes bereitstellt. Zeigt Ihnen eine Website andere Schlüssel als die Kopie, könnte sie Sie daran erkennen.',
  mirrorOn:
    'Jede Anmeldung wird mit dieser Kopie verglichen. Leeren Sie das Feld, um das zu beenden.',
  manage: 'Verlängern und entfernen',
  topUp: 'Nach Änderungen sehen',
  toppedUp: 'Ihre Pässe sind aktuell.',
  topUpHint:
    'Verlängerungen und Tarifwechsel kommen von selbst an. Wenn Sie jetzt nachsehen, erfährt die Website, dass Sie online sind. Tun Sie es also zwischen zwei Besuchen.',
  remove: 'Aus diesem Browser entfernen',
  removeHint:
    'Das löscht die Pässe und die Daten der Website, beendet aber nicht Ihre Zahlungen. Nur ein zuvor gesicherter Wiederherstellungscode oder eine Wallet-Datei holt das Abo zurück; Ihr Gutschein bräuchte einen freien Platz. Sichern Sie danach einen neuen Wiederherstellungscode.',
  useProxy: 'Abonnierte Websites über einen SOCKS-Proxy aufrufen',
  proxyHint:
    'Zum Beispiel Tor. Er verbirgt Ihre IP-Adresse. Solange der Proxy ausfällt, laden diese Websites nicht. Firefox bittet um Zugriff auf alle Websites, damit auch eingebettete Inhalte über den Proxy laufen. Videoanrufe können währenddessen auf allen Websites fehlschlagen.',
  proxyHintChromium:
    'Zum Beispiel Tor. Er verbirgt Ihre IP-Adresse und gibt jeder Identität eigene Verbindungen. Solange der Proxy ausfällt, laden diese Websites nicht. Bei „Alltag“ verbinden sich andere Websites direkt, an jedem System-Proxy vorbei, auch wenn sie nur eingebettet sind. Sobald eine Website auf „Streng“ steht, nehmen alle privaten Fenster den Proxy. Der Browser bittet um Zugriff auf alle Websites, damit eine neue Identität auch Eingebettetes löschen kann.',
  sharedCircuit:
    'Dieser Browser kann Tor nicht um getrennte Kanäle bitten. Die Website kann daher dieselbe Ausgangsadresse sehen wie bei Ihrem Kauf oder Ihrem letzten Besuch. Warten Sie dazwischen zehn Minuten, lassen Sie Tor neue Kanäle aufbauen, oder verwenden Sie Firefox.',
  proxyPort: 'Port des Proxys auf diesem Computer',
  proxyPortHint: 'Tor verwendet 9050, der Tor Browser 9150.',
  uniform: 'Wie derselbe Browser aussehen wie alle anderen',
  uniformHint:
    'Abonnierte Websites erhalten einen festen User-Agent, Englisch als Sprache und keine Client Hints.',
  idle: 'Sitzung beenden nach',
  idleHint: 'Zeit, in der Sie die Website nicht ansehen, nichts hören und nichts herunterladen.',
  saveSettings: 'Einstellungen speichern',
  recoveryCode: 'Wiederherstellungscode',
  recoveryLead:
    'Er holt Ihre Abos auf ein neues Gerät, ohne einen Platz zu verbrauchen. Wer ihn hat, kann sie nutzen. Bewahren Sie ihn also wie ein Passwort auf.',
  showRecoveryCode: 'Wiederherstellungscode zeigen',
  recoveryField: 'Code von einem anderen Gerät',
  recoveryHint: 'Danach nennen Sie jede Website, die Sie zurückholen möchten.',
  recover: 'Wiederherstellen',
  restoreAnother: 'Weitere Website zurückholen',
  walletFile: 'Wallet-Datei',
  walletFileLead:
    'Alle Ihre Abos unter einer Passphrase, für einen anderen Browser oder den Befehl anonpass.',
  newPassphrase: 'Neue Passphrase',
  passphraseHint: 'Mindestens 8 Zeichen. Am besten sind mehrere zufällige Wörter.',
  export: 'Exportieren',
  exported: 'Als anonpass-wallet.json gespeichert.',
  fileToImport: 'Zu importierende Datei',
  filePassphrase: 'Ihre Passphrase',
  import: 'Importieren',
  imported: 'Importiert. Richten Sie jede Website unter „Abos“ ein.',
  fileTooLarge: 'Diese Datei ist zu groß für ein Wallet.',
  dismiss: 'Schließen',
  nameWarning:
    'Anon-Pass: Was Sie hier eingeben, kann dieser Website verraten, wer Sie sind, und Ihren ganzen Besuch mit Ihrem Namen verbinden. Wählen Sie zum Anmelden oder Bezahlen zuerst „Mein Konto verwenden“ im Popup von Anon-Pass.',
  namedTitle: 'Dieser Besuch trägt vielleicht Ihren Namen',
  namedLead:
    'Ein Feld für Passwort, E-Mail oder Karte wurde ausgefüllt. Wählen Sie „Neue Identität“, um unerkannt weiterzulesen.',
  resumed: 'Dies setzt Ihren letzten Besuch fort, die Website kann also beide verknüpfen.',
  outgrewWipeTitle: 'Diese Website kann Ihre Besuche vielleicht verknüpfen',
  outgrewWipeLead:
    'Sie hat mehr Adressen verwendet, als Anon-Pass löschen kann, und unter einer davon vielleicht eine Markierung hinterlassen. Wählen Sie „Streng“, das ohne Liste auskommt.',
  accountTitle: 'Diese Seite fragt, wer Sie sind',
  accountLead:
    'Der Anbieter nutzt sie für Konten oder Zahlungen, deshalb trifft sie nie auf eine anonyme Sitzung. Wenn Sie sie öffnen, werden die Tabs der Website geschlossen, und Anon-Pass pausiert dort, bis Sie „Wieder anonym werden“ wählen.',
  stayAnonymous: 'Anonym bleiben',
  unseenTitle: 'Wartet, bis sie an der Reihe ist',
  unseenLead:
    'Jede Seite hat eine eigene Identität. Diese öffnet sich, wenn Sie zu ihrem Tab wechseln.',
  slowLogin: 'Die Website antwortet langsam. Anon-Pass versucht es weiter.',
  slowWipe: 'Der letzte Besuch wird noch gelöscht.',
  slowTab:
    'Ein Tab dieser Website ist noch offen. Falls er fragt, ob Sie die Seite verlassen möchten, antworten Sie ihm.',
  skipLogin: 'Ohne Anmeldung öffnen',
  level: 'Schutz',
  level_everyday: 'Alltag',
  level_strict: 'Streng',
  levelHint_everyday: 'In normalen Fenstern; zwischen den Besuchen werden die Daten gelöscht.',
  levelHint_strict: 'In einem privaten Fenster, das beim Schließen alles vergisst.',
  obstacle_private_access: '„Streng“ braucht private Fenster',
  privateAccessLead:
    'Diese Website bleibt geschlossen, bis Sie Anon-Pass in privaten Fenstern erlauben.',
  privateAccessChromium:
    'Schalten Sie auf der Detailseite der Erweiterung „Im Inkognitomodus zulassen“ ein. Öffnen Sie die Website dann erneut.',
  privateAccessFirefox:
    'Öffnen Sie about:addons, wählen Sie Anon-Pass, und stellen Sie „In privaten Fenstern ausführen“ auf „Erlauben“. Öffnen Sie die Website dann erneut.',
  openDetails: 'Detailseite öffnen',
  useEveryday: 'Stattdessen „Alltag“ verwenden',
  obstacle_private_tabs: 'Schließen Sie Ihre privaten Fenster',
  privateTabsLead:
    'Alle privaten Fenster teilen, was eine Website in einem davon hinterlässt. Die neue Identität beginnt, wenn das letzte geschlossen ist.',
  closePrivateTabs: { one: 'Privaten Tab schließen', other: 'Private Tabs schließen ({count})' },
  obstacle_drafts: 'Sie haben auf einer Seite dieser Website etwas eingegeben',
  draftsLead:
    'Wenn Sie fortfahren, werden die Seiten der Website geschlossen, und der Text geht verloren. Senden oder kopieren Sie ihn vorher, falls Sie ihn brauchen.',
  keepDrafts: 'Text behalten',
  discardDrafts: 'Verwerfen und fortfahren',
  moreAccess: 'Mehr verbergen',
  moreAccessHint:
    'Freiwillig. Anon-Pass schließt dann nach jedem Besuch auch die Fenster, die die Website geöffnet hat, und löscht ihre Seiten aus Ihrem Verlauf.',
  moreAccessHintChromium:
    'Freiwillig. Anon-Pass schließt dann nach jedem Besuch auch die Fenster, die die Website geöffnet hat, bricht ihre unfertigen Downloads ab und löscht ihre Seiten aus Ihrem Verlauf.',
  moreAccessGiven: 'Erlaubt.',
  planOffered: 'Ihr Tarif wurde zu {plan} geändert',
  planOfferedHint:
    'Nehmen Sie ihn nur an, wenn Sie das erwartet haben: Mit einem seltenen Tarif fallen Sie leichter auf.',
  acceptPlan: 'Tarif annehmen',
  disputedHere:
    'Ein Abo gilt für eine Sitzung zur selben Zeit. Das Öffnen dieser Seite hat das andere Gerät zum Anhalten aufgefordert, was binnen Sekunden geschieht. Machen Sie hier weiter, oder wählen Sie auf jenem Gerät „Hier weitermachen“.',
  disputedThere:
    'Diese Website wurde mit Ihrem Abo auf einem anderen Gerät geöffnet, deshalb hält die Sitzung hier an. Sie bleibt angehalten, bis Sie weitermachen; dann hält sie dort an.',
  notAnAddress:
    'Das ist weder die Adresse einer Website noch ein Gutschein. Vergleichen Sie es mit Ihrem Beleg.',
  siteUnreachable:
    '{host} antwortet nicht. Prüfen Sie die Adresse und Ihre Verbindung. Falls die Website umgezogen ist, geben Sie die neue Adresse ein.',
  whichSite: 'Das sieht nach einem Gutscheincode aus. Für welche Website ist er?',
  hiddenTabHint:
    'Firefox meldet vielleicht, dass Anon-Pass einen Tab ausblendet. Dieser Tab erledigt die Anmeldung, lassen Sie ihn also ausgeblendet.',
  hasMoved: 'Die Website ist umgezogen',
  movedHere: 'Eine meiner Websites ist hierher umgezogen',
  removeQuestion: '{name} entfernen?',
  removeConfirm: 'Ja, entfernen',
  removeCancel: 'Behalten',
  headline_paused:
    'Der Schutz ist aus. Diese Website kann erkennen, wer Sie sind, bis Sie wieder anonym lesen.',
  headline_named:
    'Der Schutz „{level}“ ist an, aber Ihre Eingabe kann Sie verraten, bis Sie eine neue Identität wählen.',
  headline_proxy:
    'Der Schutz „{level}“ ist an, aber diese Website sieht Ihre IP-Adresse, bis Sie in den Einstellungen einen Proxy einrichten.',
  headline_manual:
    'Der Schutz „{level}“ ist an, aber diese Website kann Ihre Besuche verknüpfen, bis Sie eine neue Identität wählen.',
  headline_more:
    'Der Schutz „{level}“ ist an, aber diese Website kann den Proxy umgehen, bis Sie „Mehr verbergen“ wählen.',
  headline_everyday:
    'Der Schutz „{level}“ ist an, aber ein gespeichertes Passwort kann Sie hier verraten, bis Sie „Streng“ wählen.',
  headline_strict:
    'Der Schutz „{level}“ ist an, aber Skripte können Bildschirm und Schriften auslesen. Das verbirgt nur ein Browser, der für Anonymität gebaut ist.',
  fact_purchase: 'Aus welchem Kauf Ihr Pass stammt',
  fact_pages: 'Welche einzeln geladenen Seiten Sie in einem Besuch lesen',
  fact_inPage: 'Was Sie lesen oder abspielen, ohne dass eine Seite lädt',
  fact_attribute: 'Ihre Angabe „{attribute}“',
  fact_fromCheckout: '{mark}, falls beim Kauf hinterlassen',
  claim_storage: 'Cookies, Speicher und Service Worker',
  claim_cache: 'Dateien im Cache',
  claim_tab: 'Was ein Tab sich merkt oder beim Schließen schreibt',
  claim_agent: 'Die Verbindung früherer Anmeldungen',
  claim_connection: 'Die Verbindung früherer Seiten',
  claim_altSvc: 'Ausweichserver (Alt-Svc)',
  claim_unlisted: 'Daten unter nicht genannten Subdomains',
  claim_lateCookie: 'Verspätete Cookies von nicht genannten Subdomains',
  claim_lateRequest: 'Ein Cookie für eine Anfrage, die eine Seite beim Schließen absetzt',
  claim_windows: 'Fenster, die ihre Seiten geöffnet haben',
  claim_popup: 'Popups, in denen diese Website eine andere Website geöffnet hat',
  claim_partners: 'Cache und partitionierte Cookies eingebetteter Websites',
  claim_thirdParty: 'Cookies von Drittanbietern',
  claim_favicon: 'Website-Symbole im Cache',
  claim_outliving: 'Worker und Skripte, die ihre Seite überdauern',
  claim_buckets: 'Namen ihrer Storage Buckets',
  claim_partnerBuckets: 'Namen der Storage Buckets eingebetteter Websites',
  claim_reports: 'Fehlgeschlagene Berichte, die der Browser erneut sendet',
  claim_downloads: 'Stockende Downloads, die der Browser erneut anfordert',
  claim_visited: 'Besuchte Links',
  claim_zoom: 'Zoomstufe',
  claim_savedLogin: 'Ein gespeichertes Passwort samt Benutzername',
  claim_hsts: 'Nur-HTTPS-Vermerke (HSTS)',
  claim_granted: 'Berechtigungen, die Sie erteilt haben',
  claim_refused:
    'Eine Ablehnung von Kamera, Mikrofon, Standort, Zwischenablage oder Benachrichtigungen',
  claim_address: 'Ihre IP-Adresse, in Anfragen an sie',
  claim_webSocket: 'Ihre IP-Adresse, über WebSocket',
  claim_sideDoors: 'Ihre IP-Adresse, über WebRTC oder eingebettete Websites',
  claim_circuit: 'Der Tor-Kanal Ihres Kaufs oder Ihres letzten Besuchs',
  claim_headers: 'Header mit Browsername und Sprache',
  gap_timing:
    'Ihr Tarif und wann Sie kommen: Auf einer kleinen Website verknüpft schon der Zeitpunkt Besuche',
  gap_refusal: 'Eine verweigerte Anmeldung oder Angabe, die selbst ein Signal ist',
  gap_device: 'Gerätemerkmale, die Skripte auslesen, etwa Bildschirm und Schriften',
  gap_back: 'Ein Besuch, zu dem Sie zurückgehen oder den Sie wieder öffnen; er wird fortgesetzt',
  gap_address: 'Eine Adresse, die nur Sie erhalten haben',
  gap_permissions: 'In Chromium jede andere Berechtigung, die Sie ihr verweigert haben',
  gap_start:
    'In Chromium Speicher und Cache, die eine Seite vorfindet, wenn ein Link zu ihr den Browser startet',
};
