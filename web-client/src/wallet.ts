// Everything that touches the wallet. It runs only on the wallet's origin.

import { keepSession } from './wallet/keeper.ts';
import { showPanel } from './wallet/panel.ts';
import { showPasskeyWindow } from './wallet/passkey-window.ts';

const ROLES = { '#keeper': keepSession, '#panel': showPanel, '#passkey': showPasskeyWindow };

ROLES[location.hash as keyof typeof ROLES]?.();
