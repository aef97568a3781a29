// Debian's WordPress with the built plugin, on a MariaDB, PHP and nginx of its own, behind the
// gateway as docs/publishers/wordpress.md sets it up. Vitest and Playwright both use it.

import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import {
  freePort,
  runCli,
  startCli,
  startProcess,
  tempDir,
  until,
} from '../../../common/test/support/process.ts';
import { examples } from '../../../gateway-plugin/test/support/docs.ts';

const PLUGIN = fileURLToPath(new URL('../../../dist/wordpress/anonpass.zip', import.meta.url));
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
const run = (program, args) => promisify(execFile)(program, args, { env });

export const PASSWORD = 'a password for tests';
export const divider = (plans?) =>
  `<!-- wp:anonpass/members ${plans ? `${JSON.stringify({ plans })} ` : ''}/-->`;
export const paragraph = (text) => `<!-- wp:paragraph --><p>${text}</p><!-- /wp:paragraph -->`;

async function startDatabase(folder) {
  const options = [
    '--no-defaults',
    `--datadir=${folder}/db`,
    // Each server needs its own, because at start it deletes every temporary table in that folder.
    `--tmpdir=${folder}`,
    `--user=${userInfo().username}`,
    '--innodb-log-file-size=4M',
    '--innodb-flush-log-at-trx-commit=0',
  ];
  await run('mariadb-install-db', [...options, '--auth-root-authentication-method=normal']);
  const socket = `${folder}/db.sock`;
  const server = startProcess(
    'mariadbd',
    [...options, '--skip-networking', `--socket=${socket}`],
    env,
  );
  await until(() => server.stderr.includes('ready for connections'), 120_000);
  return server;
}

async function startPhp(folder) {
  writeFileSync(
    join(folder, 'fpm.conf'),
    `[global]
error_log = ${folder}/fpm.log
[site]
listen = ${folder}/php.sock
pm = static
pm.max_children = 3
php_admin_value[opcache.revalidate_freq] = 0
php_admin_value[sendmail_path] = /bin/true
php_admin_value[upload_max_filesize] = 64M
php_admin_value[post_max_size] = 64M`,
  );
  const fpm = readdirSync('/usr/sbin').find((name) => name.startsWith('php-fpm'));
  const args = ['--nodaemonize', '--allow-to-run-as-root', '--fpm-config', `${folder}/fpm.conf`];
  const server = startProcess(fpm, args, env);
  await until(() => existsSync(join(folder, 'php.sock')));
  return server;
}

/** As WordPress's own guide has it, but listing folders, as a careless host might. */
async function startWebServer(folder, port, locations = '') {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; include /etc/nginx/mime.types; client_max_body_size 64m;
  ${temporary.map((name) => `${name}_temp_path ${name};`).join(' ')}
  server {
    listen 127.0.0.1:${port}; root ${folder}/site; index index.php; autoindex on;
    location / { try_files $uri $uri/ /index.php?$args; }
    ${locations}
    location ~ \\.php$ {
      include /etc/nginx/fastcgi.conf;
      fastcgi_param HTTP_HOST $http_host;
      fastcgi_pass unix:${folder}/php.sock;
    }
  }
}`,
  );
  const server = startProcess('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], env);
  await until(async () => (await fetch(`http://127.0.0.1:${port}/wp-includes/css/buttons.css`)).ok);
  return server;
}

const wpConfig = (folder, origin, port, secret) => `<?php
define('DB_HOST', 'localhost:${folder}/db.sock');
define('DB_NAME', 'test');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '${origin}');
define('WP_SITEURL', '${origin}');
define('WP_ENVIRONMENT_TYPE', 'local');
define('FS_METHOD', 'direct');
define('WP_DEBUG', true);
define('WP_DEBUG_DISPLAY', false);
define('WP_DEBUG_LOG', '${folder}/debug.log');
define('DISABLE_WP_CRON', true);
define('WP_CACHE', true);
define('WP_DEFAULT_THEME', 'twentytwentythree');
foreach (['AUTH', 'SECURE_AUTH', 'LOGGED_IN', 'NONCE'] as $use) {
  define($use . '_KEY', hash('sha256', "${folder} $use key"));
  define($use . '_SALT', hash('sha256', "${folder} $use salt"));
}
$wp_filter['pre_http_request'][0][] = [
  'function' => fn ($reply, $options, $url) => preg_match('~^http://localhost:${port}/wp-content/uploads/~', $url)
    ? $reply : new WP_Error('blocked', 'Tests make no outside request.'),
  'accepted_args' => 3,
];
$wp_filter['pre_wp_mail'][0][] = ['function' => fn () => true, 'accepted_args' => 0];
$table_prefix = 'wp_';
${examples('publishers/wordpress.md', 'php')[0].replace('YOUR-SECRET', secret)}
require_once ABSPATH . 'wp-settings.php';`;

const INSTALL = `
require_once ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('The Estuary', 'admin', 'admin@example.com', true, '', $input['password']);
update_option('show_avatars', 0);
update_option('posts_per_page', 99);
update_option('posts_per_rss', 99);
update_option('permalink_structure', '/%postname%/');`;

const ADD_PLUGIN_AND_USERS = `
require_once ABSPATH . 'wp-admin/includes/admin.php';
require_once ABSPATH . 'wp-admin/includes/class-wp-upgrader.php';
flush_rewrite_rules(false);
(new Plugin_Upgrader(new Automatic_Upgrader_Skin()))->install($input['plugin']);
$failure = activate_plugin('anonpass/anonpass.php');
if ($failure) throw new Exception($failure->get_error_message());
foreach ($input['users'] as $name => [$role, $plans]) {
  $id = wp_insert_user(['user_login' => $name, 'user_pass' => $input['password'], 'role' => $role]);
  update_user_option($id, 'anonpass_plans', $plans);
}`;

/** Each account's role and plans. There is an `admin` too. */
const USERS = {
  editor: ['editor', ''],
  contributor: ['contributor', ''],
  member: ['subscriber', 'standard'],
  patron: ['subscriber', 'gold'],
  registered: ['subscriber', ''],
};

/**
 * The service has the plans `standard` and `gold`. `origin` gives the public address from the
 * gateway's port, and `config` adds to the service's. `core` is the folder of another
 * release of WordPress. Without `withGateway`, the caller starts one. Call `close`, then `cleanUp`.
 */
export async function startWordPress({
  origin: originAt = (port) => `http://localhost:${port}`,
  config = {},
  core = '/usr/share/wordpress',
  withGateway = true,
} = {}) {
  const folder = tempDir();
  const site = join(folder, 'site');
  const dir = join(folder, 'service');
  const [port, innerPort] = await Promise.all([freePort(), freePort()]);
  const origin = await originAt(port);
  const secret = randomBytes(32).toString('hex');

  async function startGateway() {
    await runCli(['init', '--dir', dir, '--origin', origin, '--name', 'The Estuary']);
    const plans = [
      { id: 'standard', name: 'Standard' },
      { id: 'gold', name: 'Gold' },
    ];
    const accountPaths = ['/wp-login.php', '/wp-admin'];
    const made = JSON.parse(readFileSync(join(dir, 'config.json'), 'utf8'));
    writeFileSync(
      join(dir, 'config.json'),
      JSON.stringify({ ...made, plans, accountPaths, ...config }),
    );
    const rules = join(folder, 'gateway.json');
    writeFileSync(rules, examples('publishers/wordpress.md', 'json')[0]);
    const upstream = ['--upstream', `http://127.0.0.1:${innerPort}`, '--config', rules];
    const args = ['serve', '--dir', dir, '--port', `${port}`, ...upstream];
    return startCli(args, { ANONPASS_SITE_SECRET: secret });
  }

  /** Runs code inside WordPress as the administrator, with `$input`, and gives what it returns. */
  async function php(code, input = {}, before = '') {
    const script = `$input = json_decode($argv[1], true);
      $_SERVER['HTTP_HOST'] = '${new URL(origin).host}';
      ${before} require '${site}/wp-load.php';
      defined('WP_INSTALLING') || wp_set_current_user(1);
      echo json_encode((function () use ($input) { ${code} })());`;
    return JSON.parse((await run('php', ['-r', script, JSON.stringify(input)])).stdout);
  }

  await run('cp', ['-rL', core, site]);
  writeFileSync(join(site, 'wp-config.php'), wpConfig(folder, origin, port, secret));
  const servers = await Promise.all([
    startWebServer(folder, innerPort),
    startDatabase(folder),
    ...(withGateway ? [startGateway()] : []),
  ]);
  await php(INSTALL, { password: PASSWORD }, "define('WP_INSTALLING', true);");
  await php(ADD_PLUGIN_AND_USERS, { password: PASSWORD, plugin: PLUGIN, users: USERS });
  servers.push(await startPhp(folder));

  return {
    origin,
    /** The gateway's own address, and the web server's behind it. */
    gateway: `http://127.0.0.1:${port}`,
    inner: `http://127.0.0.1:${innerPort}`,
    site,
    secret,
    php,
    /** Publishes a post at `/NAME/`, and gives its id. */
    publish: (name, content, fields = {}) =>
      php('return wp_insert_post(wp_slash($input));', {
        post_name: name,
        post_title: name,
        post_content: content,
        post_status: 'publish',
        ...fields,
      }),
    async voucherLink(plan = 'standard') {
      return (await runCli(['voucher', '--dir', dir, '--plan', plan, '--link'])).stdout.trim();
    },
    /** The service's folder. */
    dir,
    /** Restarts the web server behind the gateway with more `location` blocks. */
    async configureWebServer(locations) {
      await servers[0].stop();
      servers[0] = await startWebServer(folder, innerPort, locations);
    },
    /** PHP's errors and notices that involve the plugin. */
    complaints() {
      const log = join(folder, 'debug.log');
      const lines = existsSync(log) ? readFileSync(log, 'utf8').split('\n') : [];
      return lines.filter((line) => /anonpass\/|AnonPass\\|Fatal/.test(line));
    },
    close: () => Promise.all(servers.map((server) => server.stop())),
  };
}
