// The panel of a browser that has no subscription: redeem a voucher, or restore.

import { faultOf } from '../wallet/faults.ts';
import { adoptSeed, type Backup, holdsSeat, restore } from './actions.ts';
import {
  button,
  collapsible,
  form,
  newLinkHelp,
  PanelError,
  type Part,
  p,
  type Screen,
  voucherForm,
} from './parts.ts';
import { askPasskey, hasPasskeys, PasskeyRefused, type PasskeyUse } from './passkey.ts';
import { askInWindow } from './passkey-window.ts';

/** Restores a wallet. If the service does not know it, the error blames the code or the passkey. */
export function restoreFrom(screen: Screen, recoveryCode: string, from: Backup): Promise<void> {
  return restore(screen.origin, recoveryCode, from).catch((error: unknown) => {
    if (faultOf(error).code !== 'voucher_unknown') throw error;
    throw new PanelError(from === 'code' ? 'panel.noSeatForCode' : 'panel.noSeatForPasskey');
  });
}

/** Safari refuses to make a passkey in a frame, with the same error as a cancel, so offer a window. */
async function withPasskey(
  screen: Screen,
  use: PasskeyUse,
  next: (recoveryCode: string) => Promise<void>,
): Promise<void> {
  const { t } = screen;
  const site = new URL(screen.origin).host;
  const name = t('passkey.name', { site, day: Date.now() });
  try {
    await next(await askPasskey(use, { site, name }));
  } catch (error) {
    if (!(error instanceof PasskeyRefused)) throw error;
    // The first try has already asked about unsaved text, and the window must open within the click.
    const inWindow = async () => next(await askInWindow(use, { site, name }));
    screen.showStatus(
      t('passkey.notHere'),
      ' ',
      button(t('passkey.inWindow'), () => screen.run(inWindow)),
    );
  }
}

/**
 * A passkey gives the wallet a new seed. That is too late if an earlier attempt has already
 * redeemed the voucher with the present seed, which would then lose its place on the order.
 */
async function redeemWithPasskey(screen: Screen, code: string): Promise<void> {
  if (await holdsSeat(screen.origin)) {
    await screen.redeem(code);
    return screen.showStatus(screen.t('passkey.tooLate'));
  }
  await withPasskey(screen, 'restoreOrCreate', async (recoveryCode) => {
    await adoptSeed(recoveryCode, 'passkey');
    await screen.redeem(code);
  });
}

export function setUpScreen(screen: Screen): Part[] {
  const { t, code, seatTaken, runSwitch } = screen;
  const restoring = collapsible(
    t('panel.restore'),
    p(t('panel.restoreHow')),
    hasPasskeys() &&
      button(t('passkey.restore'), () =>
        runSwitch(() =>
          withPasskey(screen, 'restore', (found) => restoreFrom(screen, found, 'passkey')),
        ),
      ),
    form(t('panel.recoveryCode'), t('panel.restoreButton'), (typed) =>
      runSwitch(() => restoreFrom(screen, typed, 'code')),
    ),
    p(t('panel.restoreLost'), ' ', ...newLinkHelp(screen, 'replace')),
  );
  restoring.open = seatTaken;
  if (code === undefined) {
    return [
      voucherForm(screen),
      p(t('panel.noLink'), ' ', ...newLinkHelp(screen, 'mailLink')),
      restoring,
    ];
  }
  // The plain "Use on this device" button is on the page around this frame.
  if (seatTaken || !hasPasskeys()) return [restoring];
  return [
    button(t('passkey.use'), () => runSwitch(() => redeemWithPasskey(screen, code))),
    p(t('passkey.why')),
    restoring,
  ];
}
