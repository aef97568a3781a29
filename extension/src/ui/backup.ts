// The settings page's two ways to back up a wallet: a recovery code, and an encrypted file.

import { subscribePage } from '../addresses.ts';
import { call } from './background.ts';
import { button, field, form, textInput } from './controls.ts';
import { type Child, fill, h, t } from './dom.ts';

const MAX_WALLET_BYTES = 16 * 1024 * 1024;

function card(title: string, lead: string, ...children: Child[]): HTMLElement {
  return h(
    'div',
    { className: 'card' },
    h('h3', {}, title),
    h('p', { className: 'hint' }, lead),
    ...children,
  );
}

function recoveryCard(): HTMLElement {
  const shown = h('div', { ariaLive: 'polite' });
  const show = async () =>
    fill(shown, h('code', { className: 'secret' }, await call('recoveryCode')));
  const code = textInput({ className: 'code' });
  const recover = async () => {
    await call('recover', code.value);
    location.assign(subscribePage('', true));
  };
  return card(
    t('recoveryCode'),
    t('recoveryLead'),
    button(t('showRecoveryCode'), show),
    shown,
    form(t('recover'), recover, [field(t('recoveryField'), code, t('recoveryHint'))]),
    h('p', {}, h('a', { href: subscribePage('', true) }, t('restoreAnother'))),
  );
}

function fileCard(): HTMLElement {
  const passphrase = textInput({ type: 'password', minLength: 8, autocomplete: 'new-password' });
  const exportFile = async () => {
    const text = await call('exportWallet', passphrase.value);
    const href = URL.createObjectURL(new Blob([text], { type: 'application/json' }));
    h('a', { href, download: 'anonpass-wallet.json' }).click();
    passphrase.value = '';
    return t('exported');
  };
  const file = h('input', { type: 'file', required: true });
  const filePassphrase = textInput({ type: 'password', required: false });
  const importFile = async () => {
    const chosen = file.files?.[0] as File;
    if (chosen.size > MAX_WALLET_BYTES) throw new Error(t('fileTooLarge'));
    await call('importWallet', await chosen.text(), filePassphrase.value);
    filePassphrase.value = '';
    return t('imported');
  };
  return card(
    t('walletFile'),
    t('walletFileLead'),
    form(t('export'), exportFile, [field(t('newPassphrase'), passphrase, t('passphraseHint'))]),
    form(t('import'), importFile, [
      field(t('fileToImport'), file),
      field(t('filePassphrase'), filePassphrase),
    ]),
  );
}

export function backupSection(): HTMLElement[] {
  return [recoveryCard(), fileCard()];
}
