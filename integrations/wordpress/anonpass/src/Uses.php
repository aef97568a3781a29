<?php

namespace AnonPass;

/** Which texts use which uploads. WordPress keeps no record of that. */
final class Uses
{
    /** The attachments that a text displays, in any size, and with `$links` those that it names. */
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

    /** @return \WP_Post[] The members' posts that include a reusable block. */
    public static function ofBlock(int $id): array
    {
        global $wpdb;
        return array_map('get_post', $wpdb->get_col($wpdb->prepare(
            "SELECT ID FROM $wpdb->posts WHERE post_content_filtered LIKE %s OR post_content_filtered LIKE %s",
            "%wp:block {\"ref\":$id}%",
            "%wp:block {\"ref\":$id,%"
        )));
    }

    /** @return \WP_Post[] The published posts that may use an attachment: older ones are not read. */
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
