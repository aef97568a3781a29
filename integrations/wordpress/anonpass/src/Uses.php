<?php

namespace AnonPass;

/** Which texts use which uploads. WordPress keeps no record of that. */
final class Uses
{
    /** The keys under which an attachment's metadata names a file, at any depth. */
    private const FILE_KEYS = [
        'file', 'thumb', 'original_image', 'source_image', 'animated_video', 'animated_video_poster',
    ];

    /**
     * The ids of the attachments that a text displays, in any size, including in its reusable
     * blocks and galleries. With `$links`, those that it only links to count too.
     */
    public static function in(string $text, bool $links = true): array
    {
        global $wpdb;
        preg_match_all('/<!-- wp:block \{"ref":(\d+)/', $text, $reused);
        $text .= implode(array_map(fn ($id) => get_post_field('post_content', $id, 'raw'), $reused[1]));
        $uploads = preg_quote(wp_parse_url(wp_get_upload_dir()['baseurl'], PHP_URL_PATH) . '/', '~');
        $before = $links ? '' : '\b(?:src=|poster=|url\()[^\s>]*';
        preg_match_all("~$before$uploads([^\\s\"'<>?#)\\]\\\\]+)~", str_replace('\/', '/', $text), $addresses);
        preg_match_all('/\[(?:gallery|playlist)\b[^\]]*\bids=["\']?([\d,\s]+)/', $text, $lists);
        $ids = wp_parse_id_list(implode(',', $lists[1]));
        foreach (array_unique(array_map('rawurldecode', $addresses[1])) as $file) {
            // WordPress names a resized copy `photo-300x200.jpg`, and may record the original as
            // `photo-scaled.jpg` or `photo-rotated.jpg`.
            $full = preg_replace('/-\d+x\d+(?=\.\w+$)/', '', $file);
            $ids[] = (int) $wpdb->get_var($wpdb->prepare(
                "SELECT post_id FROM $wpdb->postmeta WHERE meta_key = '_wp_attached_file'
                 AND meta_value IN (%s, %s, %s, %s) ORDER BY meta_value = %s DESC",
                $file,
                $full,
                preg_replace('/\.\w+$/', '-scaled$0', $full),
                preg_replace('/\.\w+$/', '-rotated$0', $full),
                $file
            )) ?: self::ownerOfCompanion($file);
        }
        if ($links) {
            preg_match_all('/\bwp-image-(\d+)/', $text, $images);
            array_push($ids, ...array_map('intval', $images[1]));
        }
        return array_values(array_filter($ids, fn ($id) => $id && get_post_type($id) === 'attachment'));
    }

    /** Every file of an attachment, as paths below the uploads folder. */
    public static function filesOf(int $id): array
    {
        $main = get_post_meta($id, '_wp_attached_file', true);
        $about = [wp_get_attachment_metadata($id), get_post_meta($id, '_wp_attachment_backup_sizes', true)];
        $folder = substr($main, 0, -strlen(wp_basename($main)));
        $files = [$main];
        array_walk_recursive($about, function ($name, $key) use ($folder, &$files) {
            if (in_array($key, self::FILE_KEYS, true) && is_string($name) && $name !== '') {
                $files[] = $folder . wp_basename($name);
            }
        });
        return array_filter(array_unique($files));
    }

    /** A text may name only a companion of an upload, such as the video that was made from a GIF. */
    private static function ownerOfCompanion(string $file): int
    {
        global $wpdb;
        $ids = $wpdb->get_col($wpdb->prepare(
            "SELECT post_id FROM $wpdb->postmeta WHERE meta_key = '_wp_attachment_metadata' AND meta_value LIKE %s",
            '%"' . $wpdb->esc_like(wp_basename($file)) . '"%'
        ));
        return (int) current(array_filter($ids, fn ($id) => in_array($file, self::filesOf($id), true)));
    }

    /** @return \WP_Post[] The members' posts that include a reusable block. */
    public static function ofBlock(int $id): array
    {
        $start = "wp:block {\"ref\":$id";
        $texts = [...PaidTexts::idsContaining("$start}"), ...PaidTexts::idsContaining("$start,")];
        $holders = $texts ? array_intersect_key(PaidTexts::postsByTextId(), array_flip($texts)) : [];
        return array_map('get_post', array_unique(array_merge(...array_values($holders))));
    }

    /** @return \WP_Post[] The published posts that seem to name an attachment, and changed since its upload. */
    public static function candidates(int $id): array
    {
        global $wpdb;
        $stem = preg_replace('/(-scaled|-rotated)?(-e\d+)?\.\w+$/', '', get_post_meta($id, '_wp_attached_file', true));
        return array_map('get_post', $wpdb->get_col($wpdb->prepare(
            "SELECT ID FROM $wpdb->posts WHERE post_status = 'publish' AND post_modified >= %s - INTERVAL 1 DAY
             AND (post_content LIKE BINARY %s OR post_content LIKE BINARY %s)",
            get_post($id)->post_date,
            '%' . $wpdb->esc_like($stem) . '%',
            "%ids=%$id%"
        )));
    }
}
