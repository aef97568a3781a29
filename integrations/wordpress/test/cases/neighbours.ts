import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { GATE_COOKIES } from '../../../../common/src/in-page.ts';
import { paragraph } from '../rig.ts';
import {
  ANY_PLAN,
  challengeOf,
  contributor,
  editor,
  GOLD,
  id,
  PAID,
  publish,
  rawOf,
  readersOf,
  standard,
  story,
  stranger,
  TEASER,
  usePlugin,
  wp,
} from './site.ts';

describe('beside other plugins', () => {
  const rewritten = story('gold', paragraph('New paid words.'), paragraph('A new teaser.'));

  test('a plugin that puts posts and their fields in a public reply shows only teasers', async (context) => {
    usePlugin(context, 'relationships');
    usePlugin(context, 'markdown');
    await publish('related', `${TEASER}\n\n[anonpass]\n\n**${PAID}**`);
    const { text } = await stranger('/wp-json/example/related');
    expect(text).toContain(TEASER);
    expect(text).toContain('post_content_filtered');
    expect(text).not.toContain(PAID);
  });

  test('a copy is rewritten apart from its original, and then replaces both halves', async (context) => {
    usePlugin(context, 'republish');
    const post = await publish('rewritten', story());
    const copy = await editor.rest(`copy/${post.id}`, {});
    expect(await rawOf(copy)).toBe(story());
    await editor.rest(`posts/${copy.id}`, { content: rewritten });
    expect(await rawOf(post)).toBe(story());
    // With nobody signed in, as when it is scheduled.
    await wp.php('wp_set_current_user(0); kses_init(); example_republish($input);', copy.id);
    expect(await rawOf(post)).toBe(rewritten);
    expect(await readersOf('/rewritten/', ({ text }) => text.includes('New paid'))).toEqual(GOLD);
  });

  test("a contributor can copy their own paid text, but not another's", async (context) => {
    usePlugin(context, 'republish');
    const own = await contributor.rest('posts', { content: rewritten });
    expect(await rawOf(await contributor.rest(`copy/${own.id}`, {}))).toBe(rewritten);

    const stored = await wp.php('return get_post($input)->post_content;', id);
    const drafts = [
      await contributor.rest(`copy/${id}`, {}),
      await contributor.rest('posts', { content: stored }),
      await contributor.rest(`posts/${(await contributor.rest('posts', { title: 'x' })).id}`, {
        content: `[anonpass] ${stored}`,
      }),
    ];
    for (const draft of drafts) {
      expect(await rawOf(draft)).toContain(TEASER);
      expect(await rawOf(draft)).not.toContain(PAID);
    }
    const autosave = await contributor.rest(`posts/${own.id}/autosaves`, { content: stored });
    expect(JSON.stringify(autosave)).toContain(TEASER);
    expect(JSON.stringify(autosave)).not.toContain(PAID);
  });

  test("nor can a contributor piece another's placeholder together", async () => {
    const own = await contributor.rest('posts', { content: rewritten });
    const texts = await wp.php(
      `[$theirs] = array_values(AnonPass\\Placeholder::idsIn(get_post($input[0])->post_content));
      wp_set_current_user(get_user_by('login', 'contributor')->ID);
      kses_remove_filters();
      $save = function ($fields) use ($input) {
        wp_update_post(['ID' => $input[1]] + $fields);
        return apply_filters('edit_post_content', get_post($input[1])->post_content, $input[1]);
      };
      $slashed = $save(['post_content' => '<!--anonpass-paid' . chr(92) . ' ' . $theirs . '-->']);
      $save(['post_content' => '[anonpass] <!--anonpass-paid ']);
      $save(['post_content' => get_post($input[1])->post_content . $theirs . '-->']);
      return [$slashed, AnonPass\\Storage::fillIn($save([]), $input[1])];`,
      [id, own.id],
    );
    expect(texts).toEqual([
      expect.stringContaining('New paid words'),
      '[anonpass] <!--anonpass-paid-->',
    ]);
  });

  test('Markdown keeps its source, and restores a revision', async (context) => {
    usePlugin(context, 'markdown');
    const source = (words) => `**${TEASER}**\n\n[anonpass]\n\n**${words}**`;
    const post = await publish('marked', 'A draft.');
    await editor.rest(`posts/${post.id}`, { content: source(PAID) });
    const [revision] = await editor.rest(`posts/${post.id}/revisions`);
    await editor.rest(`posts/${post.id}`, { content: source('Other words') });
    await wp.php('wp_restore_post_revision($input);', revision.id);
    const isWhole = ({ text }) => text.includes(`<strong>${PAID}</strong>`);
    expect(await readersOf('/marked/', isWhole)).toEqual(ANY_PLAN);
    const classic = "return get_post_field('post_content', $input, 'edit');";
    expect(await wp.php(classic, post.id)).toBe(source(PAID));
  });

  test.for([
    ['the divider', `<div><p>${TEASER}</p><div>[anonpass]</div><p>${PAID}</p></div>`],
    ['no divider', `<div><p>${TEASER}</p><p>${PAID}</p></div>`],
  ])("a page builder's own copy, with %s, is guarded", async ([, layout], context) => {
    usePlugin(context, 'builder');
    const post = await publish('built', `${TEASER} [anonpass] ${PAID}`);
    await wp.php("add_post_meta($input[0], '_example_layout', $input[1]);", [post.id, layout]);
    expect(await readersOf(post.link)).toEqual(ANY_PLAN);
    expect((await standard(post.link)).text).toContain('class="built"');
    expect((await standard(post.link)).text).not.toContain('[anonpass]');
    expect((await stranger(post.link)).text.match(/The rest is for members/g)).toHaveLength(1);
    for (const path of [post.link, '/feed/', `/wp-json/wp/v2/posts/${post.id}`]) {
      const { text } = await stranger(path);
      expect(text, path).toContain(TEASER);
      expect(text, path).not.toContain(PAID);
    }
  });

  test('members get the whole text however a theme fetches it, and nobody else does', async (context) => {
    usePlugin(context, 'shared-object-cache', 'object-cache.php');
    usePlugin(context, 'theme-habits');
    const post = await publish('fetched', story());
    const ways = async (ask) => JSON.parse((await ask('/fetched/?ways')).text);
    const found = Object.entries(await ways(standard));
    expect(found).toHaveLength(7);
    for (const [way, text] of found) expect(text, way).toContain(PAID);
    for (const [way, text] of Object.entries(await ways(stranger))) {
      expect(text, way).toContain(TEASER);
      expect(text, way).not.toContain(PAID);
    }
    const shared = readFileSync(join(wp.site, 'wp-content/shared-cache.log'), 'utf8');
    expect(shared).toContain(TEASER);
    expect(shared).not.toContain(PAID);

    for (const ask of [standard, stranger]) await ask('/fetched/?save');
    expect(await rawOf(post)).toBe(story());
  });

  test('behind a page cache, members read, and only teasers ask for a login', async (context) => {
    usePlugin(context, 'page-cache', 'advanced-cache.php');
    usePlugin(context, 'page-cache-settings');
    const isCached = async (ask, path) =>
      (await ask(path, { redirect: 'manual' })).headers.has('x-cached');
    for (const path of ['/story/', '/free/']) await stranger(path);
    expect(await readersOf('/story/')).toEqual(ANY_PLAN);
    expect(await readersOf('/story/')).toEqual(ANY_PLAN);
    expect(challengeOf(await stranger('/story/'))).toBeDefined();
    expect(await isCached(stranger, '/free/')).toBe(true);
    expect(challengeOf(await stranger('/free/'))).toBeUndefined();
    expect(await isCached(standard, '/free/')).toBe(false);
    const pattern = await wp.php("return get_option('cache_enabler')['excluded_cookies'];");
    for (const name of [GATE_COOKIES.marker, 'wordpress_logged_in_1']) {
      expect(name).toMatch(new RegExp(pattern.slice(1, -1)));
    }
  });

  test("an import's new addresses reach the paid text", async () => {
    const post = await publish('moved', story('', '<img src="https://old.example/a.jpg">'));
    await wp.php(
      `$GLOBALS['wp_import'] = (object) [
        'processed_posts' => [$input],
        'url_remap' => ['https://old.example/a.jpg' => '/a.jpg'],
      ];
      do_action('import_end');`,
      post.id,
    );
    expect(await rawOf(post)).toBe(story('', '<img src="/a.jpg">'));
  });
});
