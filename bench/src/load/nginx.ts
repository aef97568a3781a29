import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, startChild, tempFolder } from './children.ts';
import { LOOPBACK } from './connections.ts';

const TEMP_PATHS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

interface NginxOptions {
  /** The directives of its one location, and of the `http` block around that. */
  readonly location: string;
  readonly http?: string;
  readonly core?: number;
}

/** One process, which logs nothing and keeps its connections open. */
export async function startNginx({ location, http = '', core }: NginxOptions) {
  const [folder, port] = [tempFolder(), await freePort()];
  const config = join(folder, 'nginx.conf');
  writeFileSync(
    config,
    `daemon off; master_process off; pid nginx.pid; events { worker_connections 4096; }
http {
  access_log off; keepalive_requests 1000000; keepalive_timeout 1h;
  ${TEMP_PATHS.map((name) => `${name}_temp_path ${name};`).join(' ')}
  ${http}
  server { listen ${LOOPBACK}:${port}; location / { ${location} } }
}`,
  );
  const command = ['nginx', '-p', folder, '-c', config, '-e', 'stderr'];
  const child = startChild(command, ['ignore', 2, 2], { cores: core?.toString() });
  for (let listens = false; !listens; await sleep(20)) {
    const socket = connect(port, LOOPBACK);
    listens = await child.whileRunning(once(socket, 'connect').then(Boolean, () => false));
    socket.destroy();
  }
  return { child, port };
}

/** A site with one page of that size, at `/page`. */
export function startSite(bytes: number, core?: number) {
  const root = tempFolder();
  writeFileSync(join(root, 'page'), Buffer.alloc(bytes, 'x'));
  const location = `root ${root}; default_type text/html; sendfile on; tcp_nopush on;`;
  return startNginx({ location, http: 'open_file_cache max=1;', core });
}
