import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, onTestFinished } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { cleanUp, startProcess, tempDir, until } from '../../common/test/support/process.ts';
import { withFetched } from '../../scripts/lib/tools.mjs';
import { testForwardAuth } from './support/forward-auth.ts';
import { get } from './support/http.ts';

afterAll(cleanUp);

const unshared = 'private, no-store';

async function startProxy(port, program, argsFor, [name, config]) {
  const folder = tempDir();
  writeFileSync(join(folder, name), config);
  const home = { HOME: folder, XDG_CONFIG_HOME: folder, XDG_DATA_HOME: folder };
  const proxy = startProcess(program, argsFor(join(folder, name)), {
    ...withFetched(program, process.env),
    ...home,
  });
  onTestFinished(() => proxy.stop('SIGKILL'));
  const routes = async () =>
    (await get(`http://127.0.0.1:${port}`, ROUTES.directory)).status === 200;
  await until(() => proxy.child.exitCode !== null || routes());
  if (proxy.child.exitCode !== null) throw new Error(`${program}: ${proxy.stdout}${proxy.stderr}`);
}

describe('behind Caddy', () => {
  const argsFor = (file) => ['run', '--config', file];
  testForwardAuth(
    'Caddyfile',
    (port, config) =>
      startProxy(port, 'caddy', argsFor, ['Caddyfile', `{\n\tadmin off\n}\n${config}`]),
    { unshared },
  );
});

describe('behind Traefik', () => {
  const start = (port, config) => {
    const argsFor = (file) => [
      `--entrypoints.web.address=127.0.0.1:${port}`,
      `--providers.file.filename=${file}`,
      '--global.checknewversion=false',
      '--global.sendanonymoususage=false',
    ];
    return startProxy(port, 'traefik', argsFor, ['routes.yml', config]);
  };
  testForwardAuth('traefik.yml', start, { unshared, copiesMarks: true });
});
