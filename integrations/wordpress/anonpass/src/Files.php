<?php

namespace AnonPass;

/**
 * Decides which uploads are paid: those of a members' post, unless some public page shows them too.
 * A paid file is moved into the Vault, a folder from which the web server does not serve it.
 */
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
        add_filter('wp_edited_image_metadata', [self::class, 'followOriginal'], 10, 3);
        // Until the request ends, WordPress may be making sizes from a file where it last saw it.
        add_action('shutdown', [self::class, 'classifyChanged'], 0);
    }

    /** Each crop in the block editor is a new attachment, which would belong to no post. */
    public static function followOriginal($metadata, $copy, $original)
    {
        wp_update_post(['ID' => $copy, 'post_parent' => get_post($original)->post_parent]);
        foreach (get_post_meta($original, self::POST) as $owner) {
            add_post_meta($copy, self::POST, $owner);
        }
        return $metadata;
    }

    /** Runs at the end of a request, for the posts and attachments that it changed. */
    public static function classifyChanged(): void
    {
        foreach (self::$changed as $site => $ids) {
            is_multisite() && switch_to_blog($site);
            foreach (array_filter(array_map('get_post', $ids)) as $post) {
                if ($post->post_type === 'attachment') {
                    $parent = $post->post_parent ? get_post($post->post_parent) : null;
                    self::classify($post->ID, Storage::textOf($parent) ? $parent : null, $post);
                } else {
                    $affected = $post->post_type === 'wp_block' ? Uses::ofBlock($post->ID) : [$post];
                    array_map([self::class, 'classifyFilesOf'], array_filter($affected, [self::class, 'isPublicType']));
                }
            }
            is_multisite() && restore_current_blog();
        }
    }

    /** Checks every file that a post owns, used to own, or shows in its free part. */
    public static function classifyFilesOf(\WP_Post $post): void
    {
        $text = Storage::textOf($post);
        $attachments = ['post_type' => 'attachment', 'post_status' => 'any', 'numberposts' => -1, 'fields' => 'ids'];
        $claimed = get_posts(['meta_key' => self::POST, 'meta_value' => $post->ID] + $attachments);
        if (!$text) {
            array_map(fn ($id) => delete_post_meta($id, self::POST, $post->ID), $claimed);
        }
        $own = $text ? [...get_posts(['post_parent' => $post->ID] + $attachments), ...Uses::in($text->paid)] : [];
        $shown = array_filter([get_post_thumbnail_id($post), ...Uses::in($post->post_content)]);
        foreach (array_unique([...$own, ...$claimed, ...$shown]) as $id) {
            self::classify($id, in_array($id, $own, true) ? $post : null, $post);
        }
    }

    /**
     * Makes one attachment paid or public. `$owner` is the members' post that it belongs to, if
     * any, and `$saved` is the post that just changed. A file stays paid when its post drops it or
     * is deleted, but becomes public once it is a featured image or is shown in free text.
     */
    private static function classify(int $id, ?\WP_Post $owner, \WP_Post $saved): void
    {
        $owners = array_map('intval', get_post_meta($id, self::POST));
        $isPaid = ($owner || $owners) && !self::isFeatured($id) && !self::displays($saved, $id)
            && ($owners || !self::isInFreeText($id, $owner));
        if ($isPaid) {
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

    private static function isFeatured(int $id): bool
    {
        $siteImages = array_map('intval', [get_option('site_icon'), get_theme_mod('custom_logo')]);
        $featuring = ['post_type' => 'any', 'meta_key' => '_thumbnail_id', 'meta_value' => $id, 'fields' => 'ids'];
        return in_array($id, $siteImages, true) || get_posts($featuring);
    }

    /** Whether a published post's free part shows the file or, with `$orLinks`, links to it. */
    private static function displays(\WP_Post $post, int $id, bool $orLinks = false): bool
    {
        $isPublished = self::isPublicType($post) && $post->post_status === 'publish' && !$post->post_password;
        return $isPublished && in_array($id, Uses::in($post->post_content, $orLinks), true);
    }

    /**
     * Whether any public text uses the file. This searches the whole site, so it is asked only of a
     * file that is not yet paid. A mere link to a post's own upload may be an advertisement for it,
     * and does not keep it public.
     */
    private static function isInFreeText(int $id, \WP_Post $owner): bool
    {
        $isOwn = get_post($id)->post_parent === $owner->ID;
        foreach (Uses::candidates($id) as $other) {
            if (self::displays($other, $id, !$isOwn && $other->ID !== $owner->ID)) {
                return true;
            }
        }
        return false;
    }

    private static function isPublicType(\WP_Post $post): bool
    {
        return is_post_type_viewable($post->post_type) || str_starts_with($post->post_type, 'wp_template');
    }
}
