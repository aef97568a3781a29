<?php

namespace AnonPass;

/**
 * Stores the paid part of each post in the plugin's own table, which no other plugin reads. The
 * post keeps a placeholder with the row's id. A save adds a row and never changes one, so a copy of
 * a post keeps the text that it was copied with, and a save that stops halfway loses nothing.
 */
final class PaidTexts
{
    private const TABLE = 'anonpass_texts';
    private const KEEP_UNUSED_SECONDS = 30 * DAY_IN_SECONDS;

    /** @var array<string, ?string> The rows that this request has read, by table and id. */
    private static array $read = [];

    public static function register(): void
    {
        global $wpdb;
        // Tools that replace a site's address, and the deletion of a site, go by this list.
        $wpdb->tables[] = self::TABLE;
        $wpdb->{self::TABLE} = self::table();
        add_action('wp_scheduled_delete', [self::class, 'deleteUnused']);
    }

    public static function get(string $id): ?string
    {
        global $wpdb;
        $table = self::table();
        // Bounded, because an export or a conversion reads every row.
        self::$read = array_slice(self::$read, -50);
        $query = $wpdb->prepare("SELECT body FROM $table WHERE id = %s", $id);
        return self::$read["$table $id"] ??= $wpdb->get_var($query);
    }

    /** Gives the new row's id. The table is made when it is first needed. */
    public static function add(string $body): string
    {
        global $wpdb;
        $table = self::table();
        $row = ['id' => bin2hex(random_bytes(16)), 'body' => $body, 'used_at' => time()];
        $create = "CREATE TABLE IF NOT EXISTS $table (id char(32) NOT NULL PRIMARY KEY, body longtext NOT NULL,
            used_at bigint NOT NULL) {$wpdb->get_charset_collate()}";
        // WordPress would log the failed statement, with the paid text in it.
        $wasQuiet = $wpdb->suppress_errors();
        $isStored = $wpdb->insert($table, $row) || ($wpdb->query($create) && $wpdb->insert($table, $row));
        $wpdb->suppress_errors($wasQuiet);
        return $isStored ? $row['id'] : throw new \RuntimeException("Could not write to $table. $wpdb->last_error");
    }

    /** @return string[] The ids of the texts that contain this string, such as a reusable block's reference. */
    public static function idsContaining(string $part): array
    {
        global $wpdb;
        $table = self::table();
        $query = $wpdb->prepare("SELECT id FROM $table WHERE body LIKE %s", '%' . $wpdb->esc_like($part) . '%');
        return self::tableExists() ? $wpdb->get_col($query) : [];
    }

    /**
     * Reads the whole table of posts.
     *
     * @return array<string, int[]> For each text's id, the posts that have its placeholder.
     */
    public static function postsByTextId(): array
    {
        global $wpdb;
        $rows = $wpdb->get_results($wpdb->prepare(
            "SELECT ID, SUBSTRING(columns, LOCATE(%s, columns)) AS ending FROM
             (SELECT ID, CONCAT(post_content, post_content_filtered) AS columns FROM $wpdb->posts) AS posts
             WHERE LOCATE(%s, columns) > 0",
            Placeholder::START,
            Placeholder::START
        ));
        if ($wpdb->last_error) {
            throw new \RuntimeException("Could not read the posts. $wpdb->last_error");
        }
        $holders = [];
        foreach ($rows as $row) {
            foreach (Placeholder::idsIn($row->ending) as $id) {
                $holders[$id][] = (int) $row->ID;
            }
        }
        return $holders;
    }

    /** Runs daily. A text outlasts its last placeholder for a while, as another plugin may hold a copy of that. */
    public static function deleteUnused(): void
    {
        global $wpdb;
        $table = self::table();
        if (!self::tableExists()) {
            return;
        }
        foreach (array_chunk(array_keys(self::postsByTextId()), 1000) as $ids) {
            $list = "'" . implode("','", $ids) . "'";
            if ($wpdb->query($wpdb->prepare("UPDATE $table SET used_at = %d WHERE id IN ($list)", time())) === false) {
                return;
            }
        }
        $wpdb->query($wpdb->prepare("DELETE FROM $table WHERE used_at < %d", time() - self::KEEP_UNUSED_SECONDS));
    }

    private static function tableExists(): bool
    {
        global $wpdb;
        return (bool) $wpdb->get_var($wpdb->prepare('SHOW TABLES LIKE %s', $wpdb->esc_like(self::table())));
    }

    private static function table(): string
    {
        return $GLOBALS['wpdb']->prefix . self::TABLE;
    }
}
