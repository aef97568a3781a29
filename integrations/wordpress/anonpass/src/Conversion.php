<?php

namespace AnonPass;

/**
 * Converts all posts between their two stored forms: protected, with the paid text in a separate
 * table, and whole. It runs after an upgrade, on activation, and when an editor turns protection
 * off, for a moment in each request until it is done. Each post changes in one statement, and both
 * forms can be read, so it may stop anywhere.
 */
final class Conversion
{
    private const STATE = 'anonpass_storage';
    /** `after` is the last post that was converted, or null once all are. */
    private const FRESH = ['version' => 2, 'protects' => true, 'after' => 0];
    private const SECONDS_FOR_A_VISITOR = 0.5;
    private const SECONDS_FOR_AN_EDITOR = 10;

    public static function register(): void
    {
        add_action('wp_loaded', fn () => self::resume(self::SECONDS_FOR_A_VISITOR), 0);
    }

    /**
     * False after an editor has turned protection off. Posts are then stored whole, and are free.
     */
    public static function protects(): bool
    {
        return self::state()['protects'];
    }

    public static function isDone(): bool
    {
        return self::state()['after'] === null;
    }

    public static function failure(): ?string
    {
        return self::state()['failure'] ?? null;
    }

    public static function start(bool $protect): void
    {
        $state = ['protects' => $protect] + self::FRESH;
        if (!self::withLock(60, fn () => update_option(self::STATE, $state))) {
            $words = __('Anon-Pass is busy converting posts, so nothing was changed. Try again.', 'anonpass');
            wp_die(esc_html($words), 503);
        }
        self::resume();
    }

    public static function resume(float $seconds = self::SECONDS_FOR_AN_EDITOR): void
    {
        if (self::isDone() || wp_installing()) {
            return;
        }
        self::withLock(0, function () use ($seconds) {
            $state = ['failure' => null] + self::state();
            $deadline = microtime(true) + $seconds;
            try {
                while ($state['after'] !== null && microtime(true) < $deadline) {
                    $state['after'] = self::convertNext($state['after']);
                }
            } catch (\RuntimeException $failure) {
                $state['failure'] = $failure->getMessage();
            }
            update_option(self::STATE, $state);
        });
    }

    /** Gives the id after which to go on, or null at the end. */
    private static function convertNext(int $after): ?int
    {
        global $wpdb;
        $row = $wpdb->get_row($wpdb->prepare(
            "SELECT ID, post_type, post_content, post_content_filtered FROM $wpdb->posts
             WHERE ID > %d AND post_type NOT IN ('revision', 'attachment')
             AND (post_content LIKE %s OR post_content_filtered LIKE %s) ORDER BY ID LIMIT 1",
            $after,
            '%anonpass%',
            '%anonpass%'
        ));
        self::checkQuery();
        if (!$row) {
            self::mendMarkdownRevisions();
            PageCaches::purge();
            return null;
        }
        if (!self::convert($row)) {
            return $after;
        }
        clean_post_cache($row->ID);
        $post = get_post($row->ID);
        $post && is_post_type_viewable($post->post_type) && Files::classifyFilesOf($post);
        return (int) $row->ID;
    }

    /** Gives false if someone saved the post meanwhile. It adds no revision and changes no date. */
    private static function convert(object $row): bool
    {
        global $wpdb;
        $before = Columns::of($row);
        $columns = Columns::toStore($row->post_type, $before, $before);
        if ($columns == $before) {
            return true;
        }
        // WordPress would log a failed statement, with the paid text in it.
        $wasQuiet = $wpdb->suppress_errors();
        $count = $wpdb->query($wpdb->prepare(
            "UPDATE $wpdb->posts SET post_content = %s, post_content_filtered = %s WHERE ID = %d
             AND BINARY CONVERT(post_content USING $wpdb->charset) = %s
             AND BINARY CONVERT(post_content_filtered USING $wpdb->charset) = %s",
            $columns['post_content'],
            $columns['post_content_filtered'],
            $row->ID,
            $before['post_content'],
            $before['post_content_filtered']
        ));
        $wpdb->suppress_errors($wasQuiet);
        if (!$count && Columns::stored($row->ID) == $before) {
            throw new \RuntimeException("Could not write post $row->ID.");
        }
        return (bool) $count;
    }

    /** Version 1 emptied the column from which Jetpack's Markdown restores a revision. */
    private static function mendMarkdownRevisions(): void
    {
        global $wpdb;
        $ids = $wpdb->get_col(
            "SELECT ID FROM $wpdb->posts JOIN $wpdb->postmeta ON post_id = ID AND meta_key = '_wpcom_is_markdown'
             WHERE post_type = 'revision' AND post_content_filtered = '' AND post_content <> ''"
        );
        foreach ($ids as $id) {
            $query = "UPDATE $wpdb->posts SET post_content_filtered = post_content WHERE ID = %d";
            $wpdb->query($wpdb->prepare($query, $id));
            self::checkQuery();
            clean_post_cache($id);
        }
    }

    /**
     * Runs `$work` under a database lock, and gives false if the lock was not free in time. The
     * database drops the lock of a request that dies.
     */
    private static function withLock(int $waitSeconds, callable $work): bool
    {
        global $wpdb;
        $name = 'anonpass ' . md5(DB_NAME . $wpdb->prefix);
        if ($wpdb->get_var($wpdb->prepare('SELECT GET_LOCK(%s, %d)', $name, $waitSeconds)) === '0') {
            return false;
        }
        // Another request may have moved the state on since this one read its options.
        array_map(fn ($key) => wp_cache_delete($key, 'options'), ['alloptions', 'notoptions', self::STATE]);
        $work();
        $wpdb->query($wpdb->prepare('SELECT RELEASE_LOCK(%s)', $name));
        return true;
    }

    private static function checkQuery(): void
    {
        global $wpdb;
        if ($wpdb->last_error) {
            throw new \RuntimeException($wpdb->last_error);
        }
    }

    private static function state(): array
    {
        return get_option(self::STATE) ?: self::FRESH;
    }
}
