import { execFileSync } from 'node:child_process';
import { createHmac, randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import { parseChallenge } from '../../../common/src/http.ts';
import { cleanUp, runCli } from '../../../common/test/support/process.ts';
import { divider, PASSWORD, paragraph, startWordPress } from './rig.ts';
import { signedIn, subscriber, visitor } from './visitors.ts';

const TEASER = 'Everyone may read this.';
const PAID = 'Paidword';
const story = (plans?, paid = paragraph(`${PAID} ends it.`), teaser = paragraph(TEASER)) =>
  [teaser, divider(plans), paid].join('\n\n');
const challengeOf = ({ headers }) => parseChallenge(headers.get('www-authenticate'));

const wp = await startWordPress();
const stranger = visitor(wp.origin);
const [standard, gold] = await Promise.all(
  ['standard', 'gold'].map((plan) => subscriber(wp, plan)),
);
const [admin, editor, contributor, member, patron, registered] = await Promise.all(
  ['admin', 'editor', 'contributor', 'member', 'patron', 'registered'].map((name) =>
    signedIn(wp, name),
  ),
);
const publish = (slug, content, fields = {}) =>
  editor.rest('posts', { slug, title: slug, content, status: 'publish', ...fields });
const { id } = await publish('story', story());
await publish('gilded', story('gold'));
await publish('free', paragraph('Free for all.'));

afterEach(() => expect(wp.complaints()).toEqual([]));

afterAll(async () => {
  await Promise.all([standard.end(), gold.end()]);
  await wp.close();
  await cleanUp();
});

async function readersOf(path, isWhole = ({ text }) => text.includes(PAID)) {
  const everyone = { stranger, registered, contributor, standard, member, gold, patron, editor };
  const replies = await Promise.all(Object.values(everyone).map((ask) => ask(path)));
  return Object.keys(everyone).filter((_, index) => isWhole(replies[index]));
}
const ANY_PLAN = ['standard', 'member', 'gold', 'patron', 'editor'];
const GOLD = ['gold', 'patron', 'editor'];

describe('reading', () => {
  test('signed-in and anonymous members get the whole post at one address, by plan', async () => {
    expect(await readersOf('/story/')).toEqual(ANY_PLAN);
    expect(await readersOf('/gilded/')).toEqual(GOLD);
  });

  test('a teaser is a cacheable 200 that names the plans which would open it', async () => {
    const teaser = await stranger('/story/');
    expect(teaser.status).toBe(200);
    expect(teaser.text).toContain(TEASER);
    expect(teaser.text).toContain('The rest is for members.');
    expect(teaser.headers.get('cache-control')).toBeNull();
    expect(teaser.headers.getSetCookie()).toEqual([]);
    expect(challengeOf(teaser).plans).toEqual([]);
    expect(challengeOf(await standard('/gilded/')).plans).toEqual(['gold']);
  });

  test('free pages ask nobody to log in', async () => {
    for (const path of ['/', '/free/', '/feed/', '/wp-login.php', '/wp-json/']) {
      expect(challengeOf(await stranger(path)), path).toBeUndefined();
    }
  });

  test('no shared cache may keep the whole post', async () => {
    for (const ask of [standard, member]) {
      expect((await ask('/story/')).headers.get('cache-control')).toMatch(/^private/);
    }
  });

  test("the plan is believed only with the gateway's fresh signature", async () => {
    const now = Math.floor(Date.now() / 1000);
    const claim = ({ time = now, secret = wp.secret, plan = 'gold' } = {}) => ({
      'anonpass-plan': 'gold',
      'anonpass-session': 's',
      'anonpass-signature': `${time}.${createHmac('sha256', secret).update(`${time}\ns\n${plan}\n`).digest('hex')}`,
    });
    const direct = (headers) => visitor(wp.inner)('/gilded/', { method: 'POST', headers });
    const signed = await direct(claim());
    expect(signed.text).toContain(PAID);
    expect(signed.headers.get('cache-control')).toMatch(/^private/);
    for (const headers of [
      { 'anonpass-plan': 'gold' },
      claim({ secret: '' }),
      claim({ plan: 'standard' }),
      claim({ time: now - 3600 }),
      claim({ time: now + 3600 }),
    ]) {
      const { text } = await direct(headers);
      expect(text).toContain(TEASER);
      expect(text).not.toContain(PAID);
    }
    expect((await stranger('/gilded/', { headers: claim() })).text).not.toContain(PAID);
  });

  test('with no secret it believes nobody, and tells the administrator', async () => {
    const [mayRead, warning] = await wp.php(
      `ob_start(); AnonPass\\Admin::warn(); $warning = ob_get_clean();
      wp_set_current_user(0);
      $time = time();
      $_SERVER['HTTP_ANONPASS_PLAN'] = 'gold';
      $_SERVER['HTTP_ANONPASS_SIGNATURE'] = "$time." . hash_hmac('sha256', "$time\n\ngold\n", '');
      $post = get_post($input);
      return [AnonPass\\Reader::mayRead($post, AnonPass\\Storage::textOf($post)), $warning];`,
      id,
      "define('ANONPASS_SITE_SECRET', '');",
    );
    expect([mayRead, warning]).toEqual([false, expect.stringContaining('ANONPASS_SITE_SECRET')]);
  });

  test('Subscribe leads where the settings say', async () => {
    const { text } = await admin('/wp-admin/options-reading.php');
    expect(text).toContain('Where Subscribe leads');
    const body = new URLSearchParams({
      option_page: 'reading',
      action: 'update',
      _wpnonce: /name="_wpnonce" value="(\w+)"/.exec(text)[1],
      posts_per_page: '99',
      posts_per_rss: '99',
      show_on_front: 'posts',
      anonpass_subscribe_url: '/join?a=1&b=2',
    });
    await admin('/wp-admin/options.php', { method: 'POST', body });
    expect((await stranger('/story/')).text).toContain('<a href="/join?a=1&#038;b=2">Subscribe');
  });

  test('the doctor finds no fault', async () => {
    const { code, stdout } = await runCli(['doctor', `${wp.origin}/story`]);
    expect(stdout).toMatch(/^ok +caching/m);
    expect(code).toBe(0);
  });

  test('later pages of a post are paid too', async () => {
    await publish('long', story('', `${paragraph('More.')}<!--nextpage-->${paragraph(PAID)}`));
    expect(await readersOf('/long/2/')).toEqual(ANY_PLAN);
  });

  test("a post's password still holds for members", async () => {
    await publish('locked', story(), { password: 'sesame' });
    expect(await readersOf('/locked/')).toEqual([]);
  });

  test.each([
    ['[anonpass]', ANY_PLAN],
    ['<p>[AnonPass plans=&quot;Gold,&nbsp;silver&quot;]</p>', GOLD],
    ['<!-- wp:shortcode -->[anonpass “gold”]<!-- /wp:shortcode -->', GOLD],
    ['<!-- wp:anonpass/members {"plans":"gold" /-->', ['editor']],
    [`${divider('gold')} ${divider('standard')}`, ['editor']],
  ])('the divider %s', async (typed, readers) => {
    const { link } = await publish('typed', `${TEASER}\n\n${typed}\n\n${PAID}`);
    expect(await readersOf(link)).toEqual(readers);
    expect((await editor(link)).text).not.toMatch(/\[anonpass/i);
  });

  test('a plan must open each of several dividers', async () => {
    await publish('twice', `${TEASER} [anonpass] Middle [anonpass gold] ${PAID} [anonpass]`);
    expect(await readersOf('/twice/')).toEqual(GOLD);
  });

  test('a divider inside a group leaves the teaser well formed', async () => {
    const group = `<!-- wp:group --><div class="wp-block-group">${story()}</div><!-- /wp:group -->`;
    const { rendered } = (await publish('grouped', group)).content;
    expect(rendered).toContain(TEASER);
    expect(rendered).not.toContain(PAID);
    expect(rendered.match(/<div/g)).toHaveLength(rendered.match(/<\/div>/g).length);
  });
});

describe('other ways to the text', () => {
  test('each gives the teaser and no more', async () => {
    const latest = {
      displayPostContent: true,
      displayPostContentRadio: 'full_post',
      postsToShow: 99,
    };
    await publish('latest', `<!-- wp:latest-posts ${JSON.stringify(latest)} /-->`);
    for (const path of [
      '/wp-includes/x?rest_route=/wp/v2/posts',
      '/free/?feed=rss2&withoutcomments=1&name=story',
      `/wp-includes/x?p=${id}`,
      `/wp-content/themes/x?feed=rss2`,
      `/?p=${id}`,
      `/?p=${id}&preview=true`,
      '/?name=story',
      '/index.php/story',
      '/story/embed/',
      '/',
      '/latest/',
      '/?cat=1',
      '/?author=2',
      `/${new Date().getUTCFullYear()}/`,
      '/?s=Everyone',
      '/?s=Everyone&feed=rss2',
      ...['rss2', 'atom', 'rdf', 'rss'].map((kind) => `/?feed=${kind}`),
      '/wp-json/wp/v2/posts?_embed',
      `/wp-json/wp/v2/posts/${id}`,
      '/wp-json/wp/v2/search?_embed',
    ]) {
      const { text } = await stranger(path);
      expect(text, path).toContain(TEASER);
      expect(text, path).not.toContain(PAID);
    }
  });

  test('nor do revisions or the editing API give it to a non-member', async () => {
    const [revision] = await editor.rest(
      `posts/${(await editor.rest(`posts/${id}`, { title: 'Story' })).id}/revisions`,
    );
    expect(revision.content.rendered).toContain(PAID);
    for (const route of [
      '?context=edit',
      '/revisions',
      `/revisions/${revision.id}`,
      '/autosaves',
    ]) {
      expect((await contributor.rest(`posts/${id}${route}`)).data.status).toBe(403);
    }
    for (const path of [
      '/free/?feed=rss2',
      `/?p=${revision.id}`,
      `/?p=${revision.id}&post_type=revision`,
      `/wp-json/oembed/1.0/embed?url=${wp.origin}/story/`,
      '/wp-admin/edit.php?mode=excerpt',
      `/wp-admin/revision.php?revision=${revision.id}`,
    ]) {
      for (const ask of [stranger, contributor])
        expect((await ask(path)).text, path).not.toContain(PAID);
    }
  });

  test('search cannot be used to guess it', async () => {
    const hits = async (word) =>
      (await stranger(`/wp-json/wp/v2/posts?search=${word}`)).headers.get('x-wp-total');
    expect(await hits('Everyone')).not.toBe('0');
    expect(await hits(PAID)).toBe('0');
  });

  test("a copied placeholder does not bring another post's text", async () => {
    const copy = await contributor.rest('posts', { content: '<!--anonpass-paid-->' });
    expect(copy.content.raw).toBe('<!--anonpass-paid-->');
    expect((await contributor(`/?p=${copy.id}&preview=true`)).text).not.toContain(PAID);
  });

  test('a feed drops media that a post linked to before it got its divider', async () => {
    const post = await publish('episode', story('', '', 'https://cdn.example/trailer.mp3'));
    await wp.php(
      `foreach (['trailer', 'whole'] as $name)
        add_post_meta($input, 'enclosure', "https://cdn.example/$name.mp3\n1\naudio/mpeg");`,
      post.id,
    );
    for (const kind of ['rss2', 'atom']) {
      const { text } = await stranger(`/?feed=${kind}`);
      expect(text).toMatch(/(url|href)="https:..cdn.example.trailer.mp3" (length|rel)/);
      expect(text).not.toContain('whole.mp3');
    }
  });
});

describe('editing', () => {
  const awkward = story('gold', paragraph(`${PAID} C:\\new $1 "é" 目録 🌊 it's`));
  const rawOf = async (post) => (await editor.rest(`posts/${post.id}?context=edit`)).content.raw;

  test('both editors and an export get back exactly what was saved', async () => {
    const post = await publish('awkward', awkward);
    expect(await rawOf(post)).toBe(awkward);
    const classic = "return get_post($input, OBJECT, 'edit')->post_content;";
    expect(await wp.php(classic, post.id)).toContain(PAID);
    expect((await admin('/wp-admin/export.php?download=true&content=posts')).text).toContain(
      awkward,
    );
  });

  test('changes that do not touch the text keep it, and add no revision', async () => {
    const post = await publish('kept', 'A draft.');
    await editor.rest(`posts/${post.id}`, { content: awkward });
    const revisions = await editor.rest(`posts/${post.id}/revisions`);
    await editor.rest(`posts/${post.id}`, { sticky: true });
    await wp.php(
      `wp_set_current_user(0); kses_init();
      wp_update_post(get_post($input)); wp_trash_post($input); wp_untrash_post($input);`,
      post.id,
    );
    expect(await rawOf(post)).toBe(awkward);
    expect(await editor.rest(`posts/${post.id}/revisions`)).toHaveLength(revisions.length);
  });

  test('a revision restores the paid text, and removing the divider frees it', async () => {
    const post = await publish('revised', 'A draft.');
    await editor.rest(`posts/${post.id}`, { content: awkward });
    const [revision] = await editor.rest(`posts/${post.id}/revisions`);
    await editor.rest(`posts/${post.id}`, { content: story('', 'Other words.') });
    await wp.php('wp_restore_post_revision($input);', revision.id);
    expect(await rawOf(post)).toBe(awkward);
    expect(await readersOf('/revised/')).toEqual(GOLD);
    await editor.rest(`posts/${post.id}`, { content: paragraph('Freed.') });
    expect((await stranger('/revised/')).text).toContain('Freed.');
  });

  test('an editor previews unsaved paid text', async () => {
    const { preview_link } = await editor.rest(`posts/${id}/autosaves`, {
      content: story('', 'Unsaved words.'),
    });
    expect(await readersOf(preview_link, ({ text }) => text.includes('Unsaved words.'))).toEqual([
      'editor',
    ]);
  });

  test('only an administrator gives an account its plans', async () => {
    async function submit(ask, page) {
      const { text } = await ask(page);
      const inputs = text.matchAll(
        /<input[^>]* name="(_wpnonce|user_id|nickname)"[^>]* value="([^"]*)"/g,
      );
      const fields = Object.fromEntries([...inputs].map(([, name, value]) => [name, value]));
      const typed = { action: 'update', email: 'r@example.com', anonpass_plans: ' Gold, ' };
      const body = new URLSearchParams({ ...fields, ...typed });
      expect((await ask(page, { method: 'POST', body })).text).toMatch(/(Profile|User) updated/);
    }
    const user = await admin.rest('users', {
      username: 'newcomer',
      email: 'r@example.com',
      password: PASSWORD,
    });
    const newcomer = await signedIn(wp, 'newcomer');
    await submit(newcomer, '/wp-admin/profile.php');
    expect((await newcomer('/gilded/')).text).not.toContain(PAID);
    await submit(admin, `/wp-admin/user-edit.php?user_id=${user.id}`);
    expect((await newcomer('/gilded/')).text).toContain(PAID);
  });
});

describe('files', () => {
  const picture = (size) => {
    const source = ['-v', 'error', '-f', 'lavfi', '-i', `testsrc=s=${size}`];
    return execFileSync('ffmpeg', [...source, '-frames:v', '1', '-f', 'mjpeg', '-']);
  };
  function upload(name, bytes, fields = {}) {
    const form = new FormData();
    form.set('file', new Blob([bytes]), name);
    for (const [key, value] of Object.entries(fields)) form.set(key, value);
    return editor.rest('media', form);
  }
  const pdf = (size = 100) => Buffer.concat([Buffer.from('%PDF-1.4\n'), randomBytes(size)]);
  const link = (file) => `<a href="${file.source_url}">A file</a>`;
  const image = (file) => `<img src="${file.source_url}">`;
  const statusFor = async (ask, file) => (await ask(file.source_url)).status;
  const downloaders = (url) => readersOf(url, ({ status }) => status === 200);
  const everyFile = () => readdirSync(join(wp.site, 'wp-content/uploads'), { recursive: true });

  test("a post's upload goes to its members alone, whole or in ranges", async () => {
    const post = await publish('report', story('gold'));
    const bytes = pdf(20_000_000);
    const file = await upload('目録 café.pdf', bytes, { post: post.id });
    const url = file.source_url;
    const range = (value, more?) => gold(url, { headers: { range: `bytes=${value}`, ...more } });

    expect(await downloaders(url)).toEqual(GOLD);
    expect(challengeOf(await stranger(url)).plans).toEqual(['gold']);
    const whole = await patron(url);
    expect(whole.bytes.equals(bytes)).toBe(true);
    expect(whole.headers.get('content-type')).toBe('application/pdf');
    expect(whole.headers.get('cache-control')).toMatch(/^private/);
    expect((await range('5-9')).bytes).toEqual(bytes.subarray(5, 10));
    expect((await range('-7')).bytes).toEqual(bytes.subarray(-7));
    expect((await range(`${bytes.length - 3}-`)).status).toBe(206);
    expect((await range(`${bytes.length}-`)).status).toBe(416);
    expect((await range('5-9', { 'if-range': '"old"' })).status).toBe(200);
    const unchanged = { headers: { 'if-none-match': whole.headers.get('etag') } };
    expect((await patron(url, unchanged)).status).toBe(304);
    expect((await stranger(url, unchanged)).status).toBe(403);

    const { pathname } = new URL(url);
    for (const path of [
      pathname,
      pathname.replace('uploads/', 'uploads//'),
      `/index.php${pathname}`,
    ]) {
      expect(
        (await visitor(wp.inner)(path, { method: 'GET', redirect: 'manual' })).text,
      ).not.toContain('%PDF');
    }
    const hidden = everyFile().find((path) => /^anonpass\/\w{32}$/.test(path));
    expect((await stranger('/wp-content/uploads/anonpass/')).text).not.toContain(hidden.slice(-32));
  });

  test('every size of a picture is paid, also after editing, and so is its caption', async () => {
    const file = await upload('chart.jpg', picture('3000x2000'), {
      caption: `${PAID} caption`,
      description: PAID,
    });
    await publish('charted', story('', `<img src="${file.media_details.sizes.large.source_url}">`));
    await wp.php(
      `require_once ABSPATH . 'wp-admin/includes/admin.php';
      require_once ABSPATH . 'wp-admin/includes/image-edit.php';
      $_REQUEST = ['history' => '[{"r":90}]', 'target' => 'all'];
      wp_save_image($input);`,
      file.id,
    );
    const edited = await editor.rest(`media/${file.id}`);
    expect(edited.source_url).toMatch(/uploads\/\d+\/\d+\/chart-scaled-e\d+.jpg$/);
    const sizes = everyFile().filter((path) => path.includes('/chart'));
    expect(sizes.length).toBeGreaterThan(12);
    for (const path of sizes) {
      const url = `/wp-content/uploads/${path.replace(/^anonpass\/\w+\//, '')}`;
      expect([(await stranger(url)).status, (await standard(url)).status], url).toEqual([403, 200]);
    }

    expect(await readersOf(file.link)).toEqual(ANY_PLAN);
    for (const path of [
      '/wp-json/wp/v2/media',
      `/wp-json/wp/v2/media/${file.id}`,
      `/wp-json/wp/v2/media?include=${file.id}`,
      `/wp-json/wp/v2/media?slug=${file.slug}`,
      `/wp-json/oembed/1.0/embed?url=${file.link}`,
      `/?attachment_id=${file.id}&embed=true`,
      `/?attachment_id=${file.id}&feed=rss2&withoutcomments=1`,
      '/?post_type=attachment&s=caption',
    ]) {
      expect((await stranger(path)).text, path).not.toMatch(/Paidword|chart-/);
    }
    const search = await stranger(`/wp-json/wp/v2/media?search=${PAID}`);
    expect(search.headers.get('x-wp-total')).toBe('0');

    await editor.rest(`media/${file.id}?force=true`, undefined, 'DELETE');
    expect(everyFile().filter((path) => path.includes('/chart'))).toEqual([]);
  });

  test('a crop of a paid picture is paid before any post uses it', async () => {
    const file = await upload('map.jpg', picture('64x64'));
    await publish('mapped', story('', image(file)));
    const crop = { src: file.source_url, x: 0, y: 0, width: 90, height: 90 };
    const copy = await editor.rest(`media/${file.id}/edit`, crop);
    expect(await downloaders(copy.source_url)).toEqual(ANY_PLAN);
    expect(JSON.stringify(copy)).not.toContain('anonpass/');
  });

  test('a picture that a free post displays is public, whichever came first', async () => {
    const [before, after] = await Promise.all(
      ['before.jpg', 'after.jpg'].map((name) => upload(name, picture('64x64'))),
    );
    await publish('earlier', `<div style="background:url(${before.source_url})"></div>`);
    await publish('between', story('', image(before) + image(after)));
    expect([await statusFor(stranger, before), await statusFor(stranger, after)]).toEqual([
      200, 403,
    ]);
    await publish('later', image(after));
    await editor.rest(`media/${after.id}`, { caption: 'Saved again' });
    expect(await statusFor(stranger, after)).toBe(200);
  });

  test('files in a gallery or a reusable block are paid', async () => {
    const [shown, reused] = [await upload('g.jpg', picture('64x64')), await upload('r.pdf', pdf())];
    const block = await editor.rest('blocks', { content: link(reused), status: 'publish' });
    await publish(
      'both',
      story('', `[gallery ids="${shown.id}"] <!-- wp:block {"ref":${block.id}} /-->`),
    );
    expect([await statusFor(stranger, shown), await statusFor(stranger, reused)]).toEqual([
      403, 403,
    ]);
    expect((await standard('/both/')).text).toContain(shown.source_url);

    const added = await upload('later.pdf', pdf());
    await editor.rest(`blocks/${block.id}`, { content: link(added) });
    expect([await statusFor(stranger, added), await statusFor(standard, added)]).toEqual([
      403, 200,
    ]);
  });

  test('what strangers are shown stays public, but a link frees nothing', async () => {
    const post = await publish('mixed', story());
    const [cover, opening, inside] = await Promise.all(
      ['cover', 'opening', 'inside'].map((name) =>
        upload(`${name}.jpg`, picture('64x64'), { post: post.id }),
      ),
    );
    const [terms, book] = [await upload('terms.pdf', pdf()), await upload('book.pdf', pdf())];
    await publish('legal', link(terms));
    const content = story(
      '',
      image(inside) + link(terms) + link(book),
      image(opening) + link(book),
    );
    await editor.rest(`posts/${post.id}`, { content, featured_media: cover.id });
    await publish('advertisement', link(book));
    await editor.rest(`posts/${post.id}`, { content });
    await contributor.rest('posts', {
      content: story('', link(book), image(book)),
      featured_media: inside.id,
    });
    const statuses = [cover, opening, terms, inside, book].map((file) => statusFor(stranger, file));
    expect(await Promise.all(statuses)).toEqual([200, 200, 200, 403, 403]);
  });

  test('a file is freed with its post, but not by a draft or a deletion', async () => {
    const file = await upload('notes.pdf', pdf());
    const post = await publish('noted', story('', link(file)));
    const change = (fields) => editor.rest(`posts/${post.id}`, fields);
    await change({ content: link(file) });
    expect(await statusFor(stranger, file)).toBe(200);
    await change({ content: story('', link(file)), status: 'draft' });
    expect(await downloaders(file.source_url)).toEqual(['editor']);
    await editor.rest(`posts/${post.id}?force=true`, undefined, 'DELETE');
    expect(await downloaders(file.source_url)).toEqual(['editor']);
  });

  test("a new upload does not take a paid file's address", async () => {
    const first = await upload('same.pdf', pdf(), { post: id });
    const second = await upload('same.pdf', pdf());
    expect([await statusFor(stranger, first), await statusFor(stranger, second)]).toEqual([
      403, 200,
    ]);
  });

  test('editors are warned of a file that could not be moved', async () => {
    const file = await upload('offloaded.pdf', pdf());
    await wp.php('unlink(get_attached_file($input));', file.id);
    await publish('offloaded', story('', link(file)));
    expect((await editor('/wp-admin/edit.php')).text).toContain(`download ${file.source_url}`);
  });
});

test('with the plugin deactivated, nothing paid shows and nothing is lost', async () => {
  await admin.rest('plugins/anonpass/anonpass', { status: 'inactive' });
  expect(await readersOf('/story/')).toEqual([]);
  await editor.rest(`posts/${id}`, { title: 'Saved meanwhile' });
  await publish('imported', story());
  await admin.rest('plugins/anonpass/anonpass', { status: 'active' });
  expect((await stranger('/feed/')).text).not.toContain(PAID);
  expect(await readersOf('/imported/')).toEqual(ANY_PLAN);
  expect(await readersOf('/story/')).toEqual(ANY_PLAN);
});
