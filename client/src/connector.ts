// Makes connections, directly or through a SOCKS5 proxy such as Tor.

import { randomUUID } from 'node:crypto';
import { buildConnector } from 'undici';
import { AnonPassError } from '../../agent/src/index.ts';
import type { ProxyChoice, SocksProxy } from './proxy-choice.ts';

/** Tor may have to build several circuits before it reaches an onion service. */
const SOCKS_TIMEOUT_MS = 60_000;

/** Each connector has its own cache of TLS sessions, so that a server can't link two connectors. */
export function createConnector(chooseProxy: ProxyChoice): buildConnector.connector {
  let chosen: Promise<buildConnector.connector> | undefined;
  return (target, done) => {
    chosen ??= chooseProxy().then((socks) => (socks ? socksConnector(socks) : directConnector()));
    chosen.then((connect) => connect(target, done)).catch((error: Error) => done(error, null));
  };
}

/** Refuses onion addresses, since looking one up would reveal it to a public resolver. */
function directConnector(): buildConnector.connector {
  const connect = buildConnector({});
  return (target, done) => {
    if (!/\.onion\.?$/i.test(target.hostname)) return connect(target, done);
    const detail = 'An onion address needs Tor: give --socks HOST:PORT.';
    done(new AnonPassError('not_a_service', detail), null);
  };
}

/** Uses a random user name, for which Tor builds a separate circuit. The proxy resolves names. */
function socksConnector(socks: SocksProxy): buildConnector.connector {
  const startTls = buildConnector({});
  const proxy = { ...socks, type: 5, userId: randomUUID(), password: 'anonpass' } as const;
  return (target, done) => {
    const secure = target.protocol === 'https:';
    const destination = { host: target.hostname, port: Number(target.port || (secure ? 443 : 80)) };
    import('socks')
      .then(({ SocksClient }) =>
        SocksClient.createConnection({
          proxy,
          destination,
          command: 'connect',
          timeout: SOCKS_TIMEOUT_MS,
        }),
      )
      .then(
        ({ socket }) =>
          secure
            ? startTls({ ...target, httpSocket: socket }, done)
            : done(null, socket.setNoDelay()),
        ({ message }: Error) => {
          const text = `No connection to ${target.hostname} through ${socks.host}:${socks.port} (${message}). Check that this proxy is running. To stop using it, add --socks none.`;
          done(Object.assign(new AnonPassError('network_error'), { message: text }), null);
        },
      );
  };
}

/** The error of a connector, from inside whatever undici wrapped it in. */
export function connectorError(error: unknown): AnonPassError | undefined {
  return [error, (error as Error | undefined)?.cause].find((each) => each instanceof AnonPassError);
}
