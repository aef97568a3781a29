// Chooses the SOCKS proxy for a wallet's connections. The wallet remembers the choice, because one
// command run without it would show the site the subscriber's IP address.

import { randomBytes } from 'node:crypto';
import { Wallet } from '../../agent/src/wallet.ts';
import { walletFile } from './wallet-file.ts';

export interface SocksProxy {
  readonly host: string;
  readonly port: number;
}

/** Gives the proxy to connect through, or undefined to connect directly. */
export type ProxyChoice = () => Promise<SocksProxy | undefined>;

/** `given` is `HOST:PORT`, or `none` to stop using a proxy. Without it, the wallet's is used. */
export function proxyChoiceOf(walletPath: string, given?: string): ProxyChoice {
  const wallet = new Wallet({ storage: walletFile(walletPath), random: randomBytes });
  if (given === undefined) return async () => parseSocks((await wallet.read())?.socks);
  const address = given === 'none' ? undefined : given;
  const proxy = parseSocks(address);
  let isSaved = false;
  return async () => {
    if (!isSaved) await wallet.update((data) => Object.assign(data, { socks: address }));
    isSaved = true;
    return proxy;
  };
}

function parseSocks(address: string | undefined): SocksProxy | undefined {
  if (address === undefined) return undefined;
  const [, bracketed, plain, port] =
    /^(?:\[([\da-f:]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address) ?? [];
  const host = bracketed ?? plain;
  if (!host || Number(port) < 1 || Number(port) > 65_535)
    throw new TypeError('Expected a SOCKS proxy as HOST:PORT, such as 127.0.0.1:9050, or "none".');
  return { host, port: Number(port) };
}
