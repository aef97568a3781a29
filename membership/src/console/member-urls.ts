// The console's URLs for members. An order id may be an e-mail address, and URLs end up in
// browsers' histories and proxies' logs, so order ids and paging cursors are encrypted.

import { gcmsiv } from '@noble/ciphers/aes.js';
import { CONSOLE_PATH } from './layout.ts';

/** AES-GCM-SIV is safe with a fixed nonce, which gives each member one URL. */
const NONCE = new Uint8Array(12);

export class MemberUrls {
  constructor(private readonly key: Uint8Array) {}

  encrypt(text: string): string {
    return Buffer.from(gcmsiv(this.key, NONCE).encrypt(Buffer.from(text))).toString('base64url');
  }

  /** Returns undefined for text that this key did not encrypt. */
  decrypt(sealed = ''): string | undefined {
    try {
      const bytes = gcmsiv(this.key, NONCE).decrypt(Buffer.from(sealed, 'base64url'));
      return Buffer.from(bytes).toString();
    } catch {
      return undefined;
    }
  }

  of(orderId: string, action?: string): string {
    return `${CONSOLE_PATH}/member${action ? `/${action}` : ''}?m=${this.encrypt(orderId)}`;
  }
}
