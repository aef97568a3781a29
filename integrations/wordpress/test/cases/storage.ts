import { describe, expect, test } from 'vitest';
import { paragraph } from '../rig.ts';
import {
  ANY_PLAN,
  admin,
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
  usePlugin,
  wp,
} from './site.ts';

const WITHOUT_CONVERTING = `$wp_filter['init'][0][] =
  ['accepted_args' => 0, 'function' => fn () => remove_all_actions('wp_loaded')];`;

describe('storage', () => {
  const everyRow = `global $wpdb;
    return $wpdb->get_results("SELECT * FROM $wpdb->posts WHERE post_type <> 'revision' AND post_type <> 'attachment'");`;
  const breakTable = (context) => {
    const sql = (query) => wp.php('$GLOBALS["wpdb"]->query($input);', query);
    context.onTestFinished(() => sql('DROP TRIGGER IF EXISTS refuse'));
    return sql(`CREATE TRIGGER refuse BEFORE INSERT ON wp_anonpass_texts
      FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'The disk is full'`);
  };

  /** Adds posts as version 1 stored them, and forgets that the site was ever upgraded. */
  const addVersion1 = (wholes) =>
    wp.php(
      `global $wpdb;
      delete_option('anonpass_storage');
      return array_map(function ($whole) use ($wpdb) {
        $wpdb->insert($wpdb->posts, [
          'post_content' => strstr($whole, '<!-- wp:anonpass/', true) . '<!--anonpass-paid-->',
          'post_content_filtered' => $whole,
          'post_name' => uniqid('old'),
          'post_status' => 'publish',
          'post_author' => 1,
          'post_date' => '2020-01-01', 'post_date_gmt' => '2020-01-01', 'post_modified' => '2020-01-01',
        ]);
        return ['id' => $wpdb->insert_id];
      }, $input);`,
      wholes,
    );
  const oldStory = (name) => story('gold', paragraph(`${PAID} ${name} C:\\new $1 目録 🌊`));
  const finish = () => wp.php('AnonPass\\Conversion::resume(50);');

  test('an upgrade that is killed before, between and after its writes loses nothing', async () => {
    const wholes = ['a', 'b', 'c'].map(oldStory);
    const posts = await addVersion1(wholes);
    // Each process dies at its nth write, until one is left to finish.
    const dieAt = (count) => `$left = ${count};
      $wp_filter['query'][0][] = ['accepted_args' => 1, 'function' => function ($query) use (&$left) {
        if (preg_match('/^(INSERT INTO .wp_anonpass|UPDATE wp_posts)/', $query) && !$left--)
          posix_kill(getmypid(), 9);
        return $query;
      }];`;
    const read = `return array_map(
      fn ($post) => apply_filters('edit_post_content', get_post($post['id'])->post_content, $post['id']), $input);`;
    const finishing = 'AnonPass\\Conversion::resume(50);';
    for (const count of [0, 1, 2, 3]) {
      await expect(wp.php(finishing, {}, dieAt(count))).rejects.toMatchObject({
        signal: 'SIGKILL',
      });
      const texts = await wp.php(read, posts, WITHOUT_CONVERTING);
      expect(texts).toEqual(wholes);
    }
    await finish();
    expect(await Promise.all(posts.map(rawOf))).toEqual(wholes);
    expect(await readersOf(`/?p=${posts[0].id}`)).toEqual(GOLD);
    expect((await stranger(`/wp-json/wp/v2/posts/${posts[0].id}`)).text).toContain(
      '"modified":"2020-',
    );
    expect(JSON.stringify(await wp.php(everyRow))).not.toContain(PAID);
  });

  test('posts that the upgrade has not reached are read, copied and saved whole', async (context) => {
    usePlugin(context, 'republish');
    const [read, retitled, edited] = await addVersion1(['d', 'e', 'f'].map(oldStory));
    await wp.php(
      "update_option('anonpass_storage', ['version' => 2, 'protects' => true, 'after' => null]);",
      {},
      WITHOUT_CONVERTING,
    );
    expect(await readersOf(`/?p=${read.id}`)).toEqual(GOLD);
    expect(await rawOf(await editor.rest(`copy/${read.id}`, {}))).toBe(oldStory('d'));
    await editor.rest(`posts/${retitled.id}`, { title: 'Another title' });
    expect(await rawOf(retitled)).toBe(oldStory('e'));
    await editor.rest(`posts/${edited.id}`, { content: 'Freed.' });
    expect(JSON.stringify(await wp.php('return get_post($input);', edited.id))).not.toContain(PAID);
    expect(await wp.php('return get_post($input)->post_content_filtered;', read.id)).toBe(
      oldStory('d'),
    );
    await wp.php('AnonPass\\Conversion::start(true);');
  });

  test('if the paid text cannot be written, the save fails and the post is as it was', async (context) => {
    const post = await publish('unsaved', story());
    await breakTable(context);
    const { message } = await editor.rest(`posts/${post.id}`, { content: story('', 'Newer.') });
    expect(message).toMatch(/was not saved.*The disk is full/);
    expect(await rawOf(post)).toBe(story());

    const [old] = await addVersion1([oldStory('g')]);
    expect((await editor('/wp-admin/tools.php?page=anonpass')).text).toContain('The disk is full');
    expect(await rawOf(old)).toBe(oldStory('g'));
  });

  test('a post whose paid text is missing stays closed, and its editors are told', async () => {
    await finish();
    const post = await publish('damaged', story('', 'Gone words.'));
    await wp.php(
      `$GLOBALS['wpdb']->query("DELETE FROM wp_anonpass_texts WHERE body LIKE '%Gone words%'");`,
    );
    expect((await standard('/damaged/')).text).toContain('The rest is for members');
    expect((await editor('/wp-admin/edit.php?name=damaged')).text).toContain(
      'Paid text is missing',
    );
    await editor.rest(`posts/${post.id}?force=true`, undefined, 'DELETE');
  });

  test('old texts are deleted a month after their last use, and no others', async () => {
    const post = await publish('swept', story('', 'First sweep.'));
    await editor.rest(`posts/${post.id}`, { content: story('', 'Second sweep.') });
    await editor.rest(`posts/${post.id}`, { title: 'The same text' });
    const textsAfter = (days) =>
      wp.php(
        `$GLOBALS['wpdb']->query("UPDATE wp_anonpass_texts SET used_at = used_at - $input * 86400");
        do_action('wp_scheduled_delete');
        return count(AnonPass\\PaidTexts::idsContaining(' sweep.'));`,
        days,
      );
    expect([await textsAfter(29), await textsAfter(2), await textsAfter(90)]).toEqual([2, 1, 1]);
    expect(await rawOf(post)).toBe(story('', 'Second sweep.'));
  });

  const setPlugin = (status) => admin.rest('plugins/anonpass/anonpass', { status });

  test('with the plugin deactivated, nothing paid shows and nothing is lost', async () => {
    await setPlugin('inactive');
    expect(await readersOf('/story/')).toEqual([]);
    await editor.rest(`posts/${id}`, { title: 'Saved meanwhile' });
    await publish('imported', story());
    await setPlugin('active');
    await finish();
    expect((await stranger('/feed/')).text).not.toContain(PAID);
    expect(await readersOf('/imported/')).toEqual(ANY_PLAN);
    expect(await readersOf('/story/')).toEqual(ANY_PLAN);
  });

  test("an editor's button gives every post its whole text and its files back", async () => {
    const form = new FormData();
    form.set('file', new Blob(['%PDF-1.4\n']), 'returned.pdf');
    const { source_url } = await editor.rest('media', form);
    const whole = story('gold', `${PAID} <a href="${source_url}">A file</a>`);
    const post = await publish('returned', whole);
    const page = async () => (await editor('/wp-admin/tools.php?page=anonpass')).text;
    const _wpnonce = /name="_wpnonce" value="(\w+)"/.exec(await page())[1];
    const press = (ask, fields) =>
      ask('/wp-admin/admin-post.php?action=anonpass_convert', {
        method: 'POST',
        body: new URLSearchParams({ _wpnonce, ...fields }),
      });

    expect((await contributor('/wp-admin/tools.php?page=anonpass')).status).toBe(403);
    expect((await press(contributor, { confirm: 'on' })).status).toBe(403);
    expect((await press(editor, { confirm: 'on', _wpnonce: 'forged' })).status).toBe(403);
    expect((await press(editor, {})).status).toBe(400);
    expect(await readersOf('/returned/')).toEqual(GOLD);

    await press(editor, { confirm: 'on' });
    await finish();
    expect(await page()).toContain('Every post has its whole text back');
    await editor.rest(`posts/${post.id}`, { title: 'Saved afterwards' });
    const stored = await wp.php(everyRow);
    expect(stored.find(({ ID }) => +ID === post.id).post_content).toBe(whole);
    expect(JSON.stringify(stored)).not.toMatch(/anonpass-paid \w/);
    expect((await stranger('/returned/')).text).toContain(PAID);
    expect((await stranger(source_url)).headers.get('cache-control')).toBeNull();

    await press(editor, { protect: 'on' });
    await finish();
    expect(await readersOf('/returned/')).toEqual(GOLD);
    expect((await stranger(source_url)).status).toBe(403);
  });
});
