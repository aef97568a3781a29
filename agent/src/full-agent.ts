// The light agent, with the parts that the in-page client's bundle does without.

import { ed25519 } from '@noble/curves/ed25519.js';
import { lightAgentFor } from './agent.ts';
import { exportWallet, importWallet } from './backup.ts';
import { contextOf } from './context.ts';
import { spend } from './session/spend.ts';
import { sessionWallet } from './session-wallet.ts';
import type { Agent, AgentOptions } from './types.ts';

export function createAgent(options: AgentOptions): Agent {
  const context = contextOf({
    ...options,
    verifySignature: (publicKey, message, signature) =>
      ed25519.verify(signature, message, publicKey, { zip215: false }),
  });
  return {
    ...lightAgentFor(context),
    spend: (serviceId, request) =>
      spend({ ...context, wallet: sessionWallet(context, serviceId) }, request),
    exportWallet: (passphrase) => exportWallet(context, passphrase),
    importWallet: (text, passphrase) => importWallet(context, text, passphrase),
  };
}
