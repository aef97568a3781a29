// The examples of docs/publishers/console.md, as printed but for their ports.

import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { MEMBER_PATH } from '../../common/src/account-paths.ts';
import {
  cleanUp,
  freePort,
  startProcess,
  tempDir,
  until,
} from '../../common/test/support/process.ts';
import { initService } from '../../server/src/index.ts';
import { smtpSender } from '../src/mail/smtp.ts';
import { TOKEN } from './support/office.ts';
import { startSmtp } from './support/smtp.ts';
import { signIn, visitor } from './support/staff.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const blocksOf = (page) =>
  [...readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/```\w+\n([^`]*)```/g)].map(
    ([, code]) => code,
  );
const [serve, smtpUrl, template, program, importCommands, list] = blocksOf('publishers/console.md');

afterAll(cleanUp);

async function project() {
  const [cwd, port, adminPort] = [tempDir(), await freePort(), await freePort()];
  const [url, adminUrl] = [port, adminPort].map((each) => `http://127.0.0.1:${each}`);
  await initService(join(cwd, 'service'), { origins: [url] });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/anonpass'));
  symlinkSync(join(ROOT, 'node_modules/express'), join(cwd, 'node_modules/express'));
  const command = `#!/bin/sh\nexec node "${ROOT}/dist/cli/src/bin.cjs" "$@"\n`;
  writeFileSync(join(cwd, 'anonpass'), command, { mode: 0o755 });
  const onFreePorts = (code) => code.replace('8080', port).replace('8081', adminPort);
  const shell = (script, env = {}) =>
    startProcess('sh', ['-ec', `cd "${cwd}"\n${onFreePorts(script)}`], {
      PATH: `${cwd}:${process.env.PATH}`,
      ...env,
    });
  return { cwd, url, adminUrl, shell, onFreePorts };
}

test('the imported list is in the console', async () => {
  const { cwd, adminUrl, shell } = await project();
  writeFileSync(join(cwd, 'members.csv'), list);
  const start = serve.replace(
    'anonpass serve',
    'echo "token $ANONPASS_ADMIN_TOKEN"; exec anonpass serve',
  );
  const server = shell(importCommands + start);
  const [, token] = await server.waitFor(/token (\w+)[\s\S]*admin on/);
  const staff = await signIn(adminUrl, token);
  expect((await staff.find('second@example.com')).text).toContain('Runs until14 March 2090');
  expect(readFileSync(join(cwd, 'links.csv'), 'utf8').match(/subscribe#/g)).toHaveLength(2);
});

test("the middleware's program serves both sides, with the publisher's template", async () => {
  const { cwd, url, adminUrl, shell, onFreePorts } = await project();
  const smtp = await startSmtp();
  onTestFinished(smtp.close);
  mkdirSync(join(cwd, 'service/mail'));
  writeFileSync(join(cwd, 'service/mail/link.fr.txt'), template);
  writeFileSync(join(cwd, 'app.mjs'), onFreePorts(program));
  shell('exec node app.mjs', { ANONPASS_ADMIN_TOKEN: TOKEN, ANONPASS_SMTP_URL: smtp.url });
  const staff = await until(() => signIn(adminUrl, TOKEN));
  const email = 'lecteur@example.com';
  await staff.submit('/console/add', 'Add the member', { email, language: 'fr' });
  const { subject, link } = await smtp.take();
  expect(subject).toMatch(/^Votre abonnement à /);
  await visitor(url).submit(MEMBER_PATH, 'E-mail me my link', { email });
  expect((await smtp.take()).link).toBe(link);
});

test("the mail server's URL is accepted", () => {
  const [, url] = /'(.*)'/.exec(smtpUrl);
  expect(smtpSender({ url, site: { name: 'News', host: 'news.example' } })).toBeTypeOf('function');
});
