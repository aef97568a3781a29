<?php

namespace AnonPass;

/** Decides which uploads are paid: those of a members' post, unless strangers are shown them too. */
final class Files
{
    /** On a paid attachment, once for each members' post that it belongs to: that post's id. */
    public const POST = '_anonpass_post';
    /** On a paid attachment that is still public, because it could not be moved. */
    public const EXPOSED = '_anonpass_exposed';

    /** @var array<int, array<int, int>> Post ids, for each site of a network. */
    private static array $changed = [];

    public static function register(): void
    {
        $note = function ($id) {
            self::$changed[get_current_blog_id()][$id] = $id;
        };
        foreach (['save_post', 'add_attachment', 'edit_attachment'] as $hook) {
            add_action($hook, $note);
        }
        add_action('wp_media_attach_action', fn ($action, $id) => $note($id), 10, 2);
        foreach (['added_post_meta', 'updated_post_meta', 'deleted_post_meta'] as $hook) {
            add_action($hook, function ($row, $id, $key) use ($note) {
                in_array($key, ['_wp_attachment_metadata', '_thumbnail_id'], true) && $note($id);
            }, 10, 3);
        }
        // Until the request ends, WordPress may be making sizes from a file where it last saw it.
        add_action('shutdown', [self::class, 'settle'], 0);
    }

    public static function settle(): void
    {
        foreach (self::$changed as $site => $ids) {
            is_multisite() && switch_to_blog($site);
            foreach (array_filter(array_map('get_post', $ids)) as $post) {
                if ($post->post_type === 'attachment') {
                    $parent = $post->post_parent ? get_post($post->post_parent) : null;
                    self::decide($post->ID, Storage::textOf($parent) ? $parent : null);
                } elseif (is_post_type_viewable($post->post_type)) {
                    self::settlePost($post);
                }
            }
            is_multisite() && restore_current_blog();
        }
    }

    private static function settlePost(\WP_Post $post): void
    {
        $text = Storage::textOf($post);
        $attachments = ['post_type' => 'attachment', 'post_status' => 'any', 'numberposts' => -1, 'fields' => 'ids'];
        $claimed = get_posts(['meta_key' => self::POST, 'meta_value' => $post->ID] + $attachments);
        if (!$text) {
            array_map(fn ($id) => delete_post_meta($id, self::POST, $post->ID), $claimed);
        }
        $own = $text ? [...get_posts(['post_parent' => $post->ID] + $attachments), ...self::usedIn($text->paid)] : [];
        $shown = array_filter([get_post_thumbnail_id($post), ...self::usedIn($post->post_content)]);
        foreach (array_unique([...$own, ...$claimed, ...$shown]) as $id) {
            self::decide($id, in_array($id, $own, true) ? $post : null);
        }
    }

    /** A file stays paid when its post drops it or is deleted. */
    private static function decide(int $id, ?\WP_Post $owner): void
    {
        $owners = array_map('intval', get_post_meta($id, self::POST));
        if (($owner || $owners) && !self::isPublic($id, $owner, (bool) $owners)) {
            if ($owner && !in_array($owner->ID, $owners, true)) {
                add_post_meta($id, self::POST, $owner->ID);
            }
            Vault::lock($id) ? delete_post_meta($id, self::EXPOSED) : update_post_meta($id, self::EXPOSED, 1);
            return;
        }
        delete_post_meta($id, self::POST);
        delete_post_meta($id, self::EXPOSED);
        Vault::release($id);
    }

    /**
     * What a teaser or a free post displays is public. What it only links to is not, since that may
     * be an advertisement, unless the file was a free post's before a members' post used it.
     */
    private static function isPublic(int $id, ?\WP_Post $owner, bool $isPaid): bool
    {
        global $wpdb;
        $emblems = array_map('intval', [get_option('site_icon'), get_theme_mod('custom_logo')]);
        $featuring = ['post_type' => 'any', 'meta_key' => '_thumbnail_id', 'meta_value' => $id, 'fields' => 'ids'];
        if (in_array($id, $emblems, true) || get_posts($featuring)) {
            return true;
        }
        $stem = preg_replace('/(-scaled|-rotated)?(-e\d+)?\.\w+$/', '', get_post_meta($id, '_wp_attached_file', true));
        $candidates = $wpdb->get_results($wpdb->prepare(
            "SELECT ID, post_type, post_content FROM $wpdb->posts WHERE post_status = 'publish'
             AND post_password = '' AND (post_content LIKE %s OR post_content LIKE %s)",
            '%' . $wpdb->esc_like($stem) . '%',
            "%ids=%$id%"
        ));
        $wasFree = !$isPaid && get_post($id)->post_parent !== $owner?->ID;
        foreach ($candidates as $other) {
            $isShown = is_post_type_viewable($other->post_type) || str_starts_with($other->post_type, 'wp_template');
            $linksCount = $wasFree && (int) $other->ID !== $owner?->ID;
            if ($isShown && in_array($id, self::usedIn($other->post_content, $linksCount), true)) {
                return true;
            }
        }
        return false;
    }

    /** The attachments that a text displays, in any size, and with `$links` those that it names. */
    private static function usedIn(string $text, bool $links = true): array
    {
        global $wpdb;
        preg_match_all('/<!-- wp:block \{"ref":(\d+)/', $text, $reused);
        $text .= implode(array_map(fn ($id) => get_post_field('post_content', $id, 'raw'), $reused[1]));
        $uploads = preg_quote(wp_parse_url(wp_get_upload_dir()['baseurl'], PHP_URL_PATH) . '/', '~');
        $before = $links ? '' : '\b(?:src|poster)=["\'][^"\']*';
        preg_match_all("~$before$uploads([^\\s\"'<>?#)\\]\\\\]+)~", str_replace('\/', '/', $text), $addresses);
        preg_match_all('/\[(?:gallery|playlist)\b[^\]]*\bids=["\']?([\d,\s]+)/', $text, $lists);
        $ids = wp_parse_id_list(implode(',', $lists[1]));
        foreach (array_unique(array_map('rawurldecode', $addresses[1])) as $file) {
            $full = preg_replace('/-\d+x\d+(?=\.\w+$)/', '', $file);
            $ids[] = (int) $wpdb->get_var($wpdb->prepare(
                "SELECT post_id FROM $wpdb->postmeta WHERE meta_key = '_wp_attached_file'
                 AND meta_value IN (%s, %s, %s, %s) ORDER BY meta_value = %s DESC",
                $file,
                $full,
                preg_replace('/\.\w+$/', '-scaled$0', $full),
                preg_replace('/\.\w+$/', '-rotated$0', $full),
                $file
            ));
        }
        if ($links) {
            preg_match_all('/\bwp-image-(\d+)/', $text, $images);
            array_push($ids, ...array_map('intval', $images[1]));
        }
        return array_values(array_filter($ids, fn ($id) => $id && get_post_type($id) === 'attachment'));
    }
}
