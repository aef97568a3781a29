// Packs the WordPress plugin as the zip that WordPress installs.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ROOT } from './lib/run.mjs';
import { filesIn, writeZip } from './lib/zip.mjs';

export async function buildWordPressPlugin() {
  const { version } = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'));
  const files = await filesIn(join(ROOT, 'integrations/wordpress/anonpass'));
  const main = `${files['anonpass.php']}`.replace(/(?<= \* Version: ).*/, version);
  const anonpass = { ...files, 'anonpass.php': Buffer.from(main) };
  await writeZip(join(ROOT, 'dist/wordpress/anonpass.zip'), { anonpass });
}
