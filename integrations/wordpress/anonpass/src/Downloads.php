<?php

namespace AnonPass;

/** Serves paid files to members, and hides their pages and captions from everyone else. */
final class Downloads
{
    public static function register(): void
    {
        add_action('wp_loaded', [self::class, 'serve']);
        add_filter('posts_where', [self::class, 'leaveOutOfLists'], 10, 2);
        add_filter('posts_results', [self::class, 'hidePage'], 10, 2);
        add_filter('oembed_request_post_id', fn ($id) => self::isRefused((int) $id) ? 0 : $id);
        add_filter('rest_prepare_attachment', [self::class, 'hideFromRest'], PHP_INT_MAX, 2);
    }

    /**
     * Paid files are moved out of the uploads folder, so the web server passes requests for them to
     * WordPress. This sends the file, or a 403 that names the plans that would open it.
     */
    public static function serve(): void
    {
        $uploads = wp_parse_url(wp_get_upload_dir()['baseurl'], PHP_URL_PATH) . '/';
        $asked = rawurldecode(explode('?', wp_unslash($_SERVER['REQUEST_URI'] ?? ''))[0]);
        $found = str_starts_with($asked, $uploads) ? Vault::find(substr($asked, strlen($uploads))) : null;
        if (!$found) {
            return;
        }
        [$id, $path] = $found;
        PageCaches::markPrivate();
        if (self::isRefused($id)) {
            $plans = array_column(self::textsOf($id), 'plans');
            Page::announceTeaser(in_array(null, $plans, true) ? null : array_unique(array_merge(...$plans)));
            wp_die(
                esc_html__('This file is for members.', 'anonpass'),
                esc_html__('For members', 'anonpass'),
                ['response' => 403, 'link_url' => home_url('/'), 'link_text' => esc_html(get_bloginfo('name'))]
            );
        }
        self::send($path);
        exit;
    }

    public static function leaveOutOfLists($where, \WP_Query $query)
    {
        global $wpdb;
        if ($query->is_singular() || current_user_can('upload_files')) {
            return $where;
        }
        $paid = $wpdb->prepare("SELECT post_id FROM $wpdb->postmeta WHERE meta_key = %s", Files::POST);
        return "$where AND ($wpdb->posts.post_type <> 'attachment' OR $wpdb->posts.ID NOT IN ($paid))";
    }

    public static function hidePage($posts, \WP_Query $query)
    {
        if (!$query->is_singular()) {
            return $posts;
        }
        return array_values(array_filter($posts, fn ($post) => !self::isPaid($post) || self::checkAccess($post->ID)));
    }

    public static function hideFromRest($response, \WP_Post $post)
    {
        if (!self::isPaid($post) || self::checkAccess($post->ID)) {
            return $response;
        }
        $refusal = new \WP_Error('rest_forbidden', __('This file is for members.', 'anonpass'), ['status' => 403]);
        return rest_convert_error_to_response($refusal);
    }

    /**
     * Whether the reader may see a paid file. The answer differs by reader, so caching is turned
     * off.
     */
    private static function checkAccess(int $id): bool
    {
        PageCaches::markPrivate();
        return !self::isRefused($id);
    }

    private static function isPaid(\WP_Post $post): bool
    {
        return $post->post_type === 'attachment' && metadata_exists('post', $post->ID, Files::POST);
    }

    /** A paid file is open to whoever may read any one of the posts that it belongs to. */
    private static function isRefused(int $id): bool
    {
        // Those who may upload see every file in the media library.
        if (!metadata_exists('post', $id, Files::POST) || current_user_can('upload_files')) {
            return false;
        }
        foreach (self::textsOf($id) as $owner => $text) {
            if (!post_password_required($owner) && Reader::mayRead(get_post($owner), $text)) {
                return false;
            }
        }
        return true;
    }

    /** @return array<int, Text> The texts of the visible posts that the file belongs to, by post id. */
    private static function textsOf(int $id): array
    {
        $texts = [];
        foreach (get_post_meta($id, Files::POST) as $owner) {
            $isVisible = is_post_publicly_viewable($owner) || current_user_can('read_post', $owner);
            $texts[$owner] = $isVisible ? Storage::textOf(get_post($owner)) : null;
        }
        return array_filter($texts);
    }

    /** Sends a file as a web server would, with support for ETag and Range requests. */
    private static function send(string $path): void
    {
        $size = filesize($path);
        $tag = sprintf('"%x-%x"', filemtime($path), $size);
        $header = fn (string $name) => wp_unslash($_SERVER["HTTP_$name"] ?? null);
        $range = ($header('IF_RANGE') ?? $tag) === $tag ? self::range($header('RANGE') ?? '', $size) : null;
        [$first, $last] = $range ?? [0, $size - 1];
        // A buffer would hold the whole file in memory.
        while (ob_get_level() && ob_end_clean()) {
            continue;
        }
        header("ETag: $tag");
        if ($header('IF_NONE_MATCH') === $tag) {
            status_header(304);
            return;
        }
        if ($range && $first > $last) {
            status_header(416);
            header("Content-Range: bytes */$size");
            return;
        }
        status_header($range ? 206 : 200);
        $range && header("Content-Range: bytes $first-$last/$size");
        $type = wp_check_filetype($path, wp_get_mime_types())['type'] ?: 'application/octet-stream';
        header("Content-Type: $type");
        header('Content-Length: ' . ($last - $first + 1));
        header('Accept-Ranges: bytes');
        header('X-Content-Type-Options: nosniff');
        if ($_SERVER['REQUEST_METHOD'] !== 'HEAD') {
            stream_copy_to_stream(fopen($path, 'rb'), fopen('php://output', 'wb'), $last - $first + 1, $first);
        }
    }

    /**
     * The first and last byte of a Range header. Null for several ranges, which get the whole file.
     */
    private static function range(string $header, int $size): ?array
    {
        if (!preg_match('/^bytes=(?!-$)(\d{0,15})-(\d{0,15})$/', $header, $ends)) {
            return null;
        }
        [, $from, $to] = $ends;
        if ($from === '') {
            return [max(0, $size - (int) $to), $size - 1];
        }
        return [(int) $from, $to === '' ? $size - 1 : min((int) $to, $size - 1)];
    }
}
