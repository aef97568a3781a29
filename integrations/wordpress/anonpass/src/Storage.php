<?php

namespace AnonPass;

/**
 * Keeps paid text out of `post_content`, which feeds, search, REST, themes and other plugins all
 * read without asking. That column gets the teaser and a placeholder. The whole text goes into
 * `post_content_filtered`, which WordPress shows nowhere and saves in the same statement.
 */
final class Storage
{
    public const PLACEHOLDER = '<!--anonpass-paid-->';

    public static function register(): void
    {
        add_filter('wp_insert_post_data', [self::class, 'store'], PHP_INT_MAX, 2);
        add_filter('edit_post_content', [self::class, 'whole'], 0, 2);
        add_filter('the_content_export', fn ($content) => self::whole($content, get_post()), 0);
        add_filter('wp_save_post_revision_post_has_changed', [self::class, 'hasChanged'], 0, 3);
        add_action('rest_api_init', function () {
            foreach (get_post_types(['show_in_rest' => true]) as $type) {
                add_filter("rest_prepare_$type", [self::class, 'forBlockEditor'], 0, 2);
            }
        });
    }

    /** Gives null for a free post. */
    public static function textOf(?\WP_Post $post): ?Text
    {
        return $post ? Text::cut(self::whole($post->post_content, $post)) : null;
    }

    public static function whole(string $content, \WP_Post|int|null $post): string
    {
        return self::filledIn($content, $post ? get_post($post)?->post_content_filtered : null);
    }

    /** Code that saves what it read hands back the placeholder, and so loses nothing. */
    public static function store(array $slashed, array $given): array
    {
        $isRevision = $slashed['post_type'] === 'revision';
        $id = $isRevision ? $slashed['post_parent'] : $given['ID'] ?? 0;
        $before = $id ? get_post($id)?->post_content_filtered : wp_unslash($slashed['post_content_filtered']);
        $whole = self::filledIn(wp_unslash($slashed['post_content']), $before);
        $text = is_post_type_viewable($slashed['post_type']) ? Text::cut($whole) : null;
        $slashed['post_content'] = wp_slash($text ? $text->teaser . self::PLACEHOLDER : $whole);
        if ($text || Text::cut($before ?? '')) {
            $slashed['post_content_filtered'] = $text ? wp_slash($whole) : '';
        }
        return $slashed;
    }

    /** For posts that got their divider while the plugin was not active, as by an import. */
    public static function storeAll(): void
    {
        global $wpdb;
        $query = "SELECT ID FROM $wpdb->posts WHERE post_type <> 'revision' AND post_content LIKE '%anonpass%'";
        foreach ($wpdb->get_col($query) as $id) {
            if (Text::cut(get_post($id)->post_content)) {
                wp_update_post(['ID' => $id]);
            }
        }
    }

    /** WordPress includes `raw` only for those who may edit the post. */
    public static function forBlockEditor($response, $post)
    {
        if ($post instanceof \WP_Post && isset($response->data['content']['raw'])) {
            $response->data['content']['raw'] = self::whole($response->data['content']['raw'], $post);
        }
        return $response;
    }

    /** Revisions hold the whole text, so by WordPress's comparison they would always differ. */
    public static function hasChanged(bool $differs, \WP_Post $revision, \WP_Post $post): bool
    {
        if (!self::textOf($post)) {
            return $differs;
        }
        $fields = _wp_post_revision_fields($post);
        $saved = ['post_content' => self::whole($post->post_content, $post)] + $post->to_array();
        return (bool) array_diff_assoc(array_intersect_key($saved, $fields), $revision->to_array());
    }

    private static function filledIn(string $content, ?string $whole): string
    {
        $text = str_contains($content, self::PLACEHOLDER) ? Text::cut($whole ?? '') : null;
        return $text ? str_replace(self::PLACEHOLDER, $text->paid, $content) : $content;
    }
}
