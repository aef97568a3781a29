<?php

namespace AnonPass;

/**
 * Keeps paid text out of the table of posts, which feeds, search, REST, themes and other plugins
 * all read without asking. Each save takes it out, and editors and exports get it back. In its place
 * the post keeps a placeholder, whose id names the text in the table PaidTexts.
 */
final class Storage
{
    /** @var array<string, true> The texts of the posts that this request has saved over. */
    private static array $replaced = [];

    public static function register(): void
    {
        add_filter('wp_insert_post_data', [self::class, 'store'], PHP_INT_MAX, 2);
        add_filter('wp_insert_attachment_data', [self::class, 'dropForeignIds'], PHP_INT_MAX, 2);
        // Last, because Markdown plugins swap the two columns here.
        add_filter('edit_post_content', [self::class, 'fillIn'], PHP_INT_MAX, 2);
        add_filter('the_content_export', fn ($content) => self::fillIn($content, get_post()), 0);
        add_filter('wp_save_post_revision_post_has_changed', [self::class, 'hasChanged'], 0, 3);
        add_action('load-post.php', [self::class, 'openEditor']);
        add_action('import_end', [self::class, 'followImportedFiles']);
        add_action('rest_api_init', function () {
            foreach (get_post_types(['show_in_rest' => true]) as $type) {
                add_filter("rest_prepare_$type", [self::class, 'forBlockEditor'], PHP_INT_MAX, 2);
            }
        });
    }

    /** Gives null for a free post. */
    public static function textOf(?\WP_Post $post): ?Text
    {
        if (!$post || (!Conversion::protects() && !Placeholder::isIn($post->post_content))) {
            return null;
        }
        $whole = self::fillIn($post->post_content, $post);
        return Text::cut($whole) ?? (Placeholder::isIn($whole) ? Text::withoutPaidText($whole) : null);
    }

    public static function wholeOf(object $post): array
    {
        return Columns::joined(Columns::of($post));
    }

    /** Replaces the placeholders in `$content` with their paid text. It checks no permission. */
    public static function fillIn($content, \WP_Post|int|null $post)
    {
        if (!$post || !is_string($content) || !Placeholder::isIn($content)) {
            return $content;
        }
        $source = str_contains($content, Placeholder::WITHOUT_ID) ? get_post($post)?->post_content_filtered : '';
        return self::wholeOf((object) ['post_content' => $content, 'post_content_filtered' => $source])['post_content'];
    }

    /**
     * Runs on each save, and moves the paid text out of the row. Code that saves or copies a post
     * as it read it hands back the placeholder, and so loses nothing.
     */
    public static function store(array $slashed, array $given): array
    {
        $before = Columns::stored(self::postOf($slashed, $given));
        $columns = wp_unslash(Columns::of(self::dropForeignIds($slashed, $given)));
        self::$replaced += array_fill_keys(Placeholder::idsIn(implode($before)), true);
        try {
            return wp_slash(Columns::toStore($slashed['post_type'], $columns, $before)) + $slashed;
        } catch (\RuntimeException $failure) {
            // This filter cannot return an error, and going on would publish the paid text or lose it.
            $words = __('Anon-Pass could not store the paid text, so the post was not saved.', 'anonpass');
            wp_die(esc_html("$words {$failure->getMessage()}"));
        }
    }

    /**
     * Removes the id from a placeholder that belongs to a post which this user may not edit. Ids
     * are no secret, so a contributor could otherwise paste one into a draft and read its text
     * there.
     */
    public static function dropForeignIds(array $slashed, array $given): array
    {
        $columns = wp_unslash(Columns::of($slashed));
        $ids = Placeholder::idsIn(implode($columns));
        $post = self::postOf($slashed, $given);
        $mayEditResult = $post
            ? current_user_can('edit_post', $post)
            : current_user_can(get_post_type_object($slashed['post_type'])?->cap->edit_posts ?? 'edit_posts');
        if (!$ids || !$mayEditResult || Tools::isAllowed()) {
            return $slashed;
        }
        $foreign = array_diff($ids, Placeholder::idsIn(implode(Columns::stored($post))), array_keys(self::$replaced));
        $holders = $foreign ? PaidTexts::postsByTextId() : [];
        $isEditable = fn ($id) => array_filter($holders[$id] ?? [], fn ($held) => current_user_can('edit_post', $held));
        $drop = fn ($id) => in_array($id, $foreign, true) && !$isEditable($id) ? Placeholder::WITHOUT_ID : null;
        return wp_slash(array_map(fn ($column) => Placeholder::replace($column, $drop), $columns)) + $slashed;
    }

    /** Plugins on the editing screen read the post for themselves. */
    public static function openEditor(): void
    {
        $id = $_SERVER['REQUEST_METHOD'] === 'GET' && ($_GET['action'] ?? '') === 'edit' ? $_GET['post'] ?? 0 : 0;
        if ((int) $id && current_user_can('edit_post', (int) $id) && self::textOf(get_post((int) $id))) {
            WholePostCache::install((int) $id);
        }
    }

    /** WordPress includes `raw` only for those who may edit the post. */
    public static function forBlockEditor($response, $post)
    {
        if ($post instanceof \WP_Post && isset($response->data['content']['raw'])) {
            $response->data['content']['raw'] = self::fillIn($response->data['content']['raw'], $post);
        }
        return $response;
    }

    /** Revisions hold the whole text, so by WordPress's comparison they would always differ. */
    public static function hasChanged(bool $differs, \WP_Post $revision, \WP_Post $post): bool
    {
        if (!self::textOf($post)) {
            return $differs;
        }
        $saved = array_intersect_key(self::wholeOf($post) + $post->to_array(), _wp_post_revision_fields($post));
        return (bool) array_diff_assoc($saved, $revision->to_array());
    }

    /** WordPress's importer gives files their new addresses by SQL, which reaches only the teasers. */
    public static function followImportedFiles(): void
    {
        $importer = $GLOBALS['wp_import'] ?? null;
        $addresses = $importer->url_remap ?? [];
        foreach ($addresses ? $importer->processed_posts : [] as $id) {
            $text = self::textOf(get_post($id));
            if ($text && strtr($text->paid, $addresses) !== $text->paid) {
                $content = $text->teaser . strtr($text->paid, $addresses);
                wp_update_post(['ID' => $id, 'post_content' => wp_slash($content)]);
            }
        }
    }

    /** The post whose text a save replaces, or a revision's post. It is 0 for a new post. */
    private static function postOf(array $slashed, array $given): int
    {
        return (int) ($slashed['post_type'] === 'revision' ? $slashed['post_parent'] : $given['ID'] ?? 0);
    }
}
