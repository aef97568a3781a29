<?php

namespace AnonPass;

/**
 * A web server hands out uploads without asking WordPress. So paid files move to a folder whose
 * name nobody knows, and requests for their unchanged addresses fall through to WordPress.
 */
final class Vault
{
    /** On an attachment, once for each of its files here: the path below the uploads folder. */
    private const FILE = '_anonpass_file';
    private const NAME = 'anonpass_vault';

    public static function register(): void
    {
        add_filter('get_attached_file', [self::class, 'locate'], 0);
        add_filter('_wp_relative_upload_path', [self::class, 'withoutName'], 0);
        add_filter('wp_unique_filename', [self::class, 'unusedName'], 10, 3);
        add_action('delete_attachment', function ($id) {
            array_map(fn ($file) => wp_delete_file(self::path($file)), get_post_meta($id, self::FILE));
        });
    }

    /** Moves every size of an attachment here, and tells whether none is left in public. */
    public static function lock(int $id): bool
    {
        self::create();
        $isLocked = true;
        foreach (Uses::filesOf($id) as $file) {
            if (!in_array($file, get_post_meta($id, self::FILE), true)) {
                add_post_meta($id, self::FILE, wp_slash($file));
            }
            $isLocked = self::move(self::uploads() . $file, self::path($file)) && $isLocked;
        }
        // A plugin that keeps uploads on another server leaves nothing here to move.
        return $isLocked && is_file(self::path(get_post_meta($id, '_wp_attached_file', true)));
    }

    /** Moves an attachment's files back to the public uploads folder. */
    public static function release(int $id): void
    {
        foreach (get_post_meta($id, self::FILE) as $file) {
            if (self::move(self::path($file), self::uploads() . $file)) {
                delete_post_meta($id, self::FILE, wp_slash($file));
            }
        }
    }

    /** Gives the attachment's id and the file's place. Only recorded paths are ever opened. */
    public static function find(string $file): ?array
    {
        global $wpdb;
        $query = "SELECT post_id FROM $wpdb->postmeta WHERE meta_key = %s AND meta_value = BINARY %s";
        $id = $wpdb->get_var($wpdb->prepare($query, self::FILE, $file));
        return $id && is_file(self::path($file)) ? [(int) $id, self::path($file)] : null;
    }

    /** Where WordPress finds a file, to edit it or make new sizes. */
    public static function locate($path)
    {
        if (!str_starts_with((string) $path, self::uploads())) {
            return $path;
        }
        $locked = self::path(substr($path, strlen(self::uploads())));
        return is_file($locked) ? $locked : $path;
    }

    /** Removes the secret folder from a path, because WordPress makes public addresses from it. */
    public static function withoutName($path)
    {
        return str_replace(self::folder(), '', $path);
    }

    /** A new upload must not take the address of a file that has moved here. */
    public static function unusedName($name, $extension, $folder)
    {
        $isTaken = self::locate("$folder/$name") !== "$folder/$name";
        return $isTaken ? wp_basename($name, $extension) . '-' . bin2hex(random_bytes(4)) . $extension : $name;
    }

    private static function move(string $from, string $to): bool
    {
        return !is_file($from) || (wp_mkdir_p(dirname($to)) && @rename($from, $to));
    }

    /** The index files keep a server that lists folders from showing the name. */
    private static function create(): void
    {
        get_option(self::NAME) || add_option(self::NAME, bin2hex(random_bytes(16)));
        $outer = self::uploads() . 'anonpass';
        foreach (['index.html' => '', 'index.php' => '', '.htaccess' => "Require all denied\n"] as $name => $text) {
            if (!is_file("$outer/$name") && wp_mkdir_p($outer)) {
                file_put_contents("$outer/$name", $text);
            }
        }
    }

    private static function uploads(): string
    {
        return wp_get_upload_dir()['basedir'] . '/';
    }

    private static function folder(): string
    {
        return 'anonpass/' . get_option(self::NAME) . '/';
    }

    private static function path(string $file): string
    {
        return self::uploads() . self::folder() . $file;
    }
}
