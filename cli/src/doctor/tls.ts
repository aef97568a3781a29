// Checks that no origin resumes TLS sessions. Resuming tells the server that two anonymous visits
// (identities) come from one browser.

import { once } from 'node:events';
import { isIP } from 'node:net';
import { connect } from 'node:tls';
import type { Service } from '../../../common/src/directory.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { originsOf } from './directory.ts';
import { type Finding, fault, findingsOrOk, skip } from './finding.ts';
import { checkEach, isOnion, TIMEOUT_MS, unreachable } from './probe.ts';

const NO_RESUMING =
  'Turn resumption off where TLS ends. In nginx: "ssl_session_tickets off; ssl_session_cache off;". A CDN may not let you.';

/**
 * Connects, offering to resume a session. It waits for an HTTP reply, since TLS 1.3 sends the
 * ticket for the next connection only after the handshake.
 */
async function connectOnce(
  url: URL,
  offered?: Buffer,
): Promise<{ session?: Buffer; resumed: boolean }> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const servername = isIP(host) ? undefined : host;
  const socket = connect({ host, servername, port: Number(url.port || 443), session: offered });
  let session: Buffer | undefined;
  socket.on('session', (given) => {
    session = given;
  });
  socket.on('end', () => socket.destroy(new Error('it closed the connection')));
  socket.write(`HEAD ${ROUTES.directory} HTTP/1.1\r\nHost: ${url.host}\r\n\r\n`);
  try {
    await once(socket, 'data', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { session, resumed: socket.isSessionReused() };
  } catch (error) {
    throw unreachable(url, error);
  } finally {
    socket.destroy();
  }
}

export async function checkTls(service: Service): Promise<Finding[]> {
  const origins = originsOf(service);
  if (service.inPage?.origin) origins.add(service.inPage.origin);
  const secure = [...origins].filter(
    (origin) => origin.startsWith('https:') && !isOnion(new URL(origin)),
  );
  if (secure.length === 0) return [skip('No origin uses TLS.')];
  const findings = await checkEach(secure, async (origin) => {
    const { session } = await connectOnce(new URL(origin));
    const isResumed = session && (await connectOnce(new URL(origin), session)).resumed;
    const says = `${origin} resumes TLS sessions, which links a reader's identities.`;
    return isResumed ? [fault(says, NO_RESUMING)] : [];
  });
  return findingsOrOk(findings, 'No origin resumed a TLS session.');
}
