<?php

namespace AnonPass;

/**
 * Makes `get_post()` give one post's whole text for the rest of this request. That function has no
 * filter, so this stands in front of the object cache. Putting the text in the cache itself would
 * hand it to other visitors wherever the cache is shared, as with Redis.
 */
final class WholePostCache
{
    private ?object $whole = null;

    private function __construct(private object $cache, private int $id)
    {
    }

    public static function install(int $id): void
    {
        $GLOBALS['wp_object_cache'] = new self($GLOBALS['wp_object_cache'], $id);
        // A query for one post would otherwise take its row straight from the database.
        add_filter('split_the_query', fn ($split, $query) => $split || $query->is_singular(), 10, 2);
    }

    /** Answers for the one post with its whole text, and passes other keys to the real cache. */
    public function get($key, $group = 'default', $force = false, &$found = null, ...$rest)
    {
        global $wpdb;
        if (!$this->isPost($key, $group)) {
            return $this->cache->get($key, $group, $force, $found, ...$rest);
        }
        if (!$this->whole) {
            $row = $wpdb->get_row($wpdb->prepare("SELECT * FROM $wpdb->posts WHERE ID = %d", $this->id));
            $this->whole = $row ? sanitize_post((object) (Storage::wholeOf($row) + (array) $row), 'raw') : null;
        }
        $found = (bool) $this->whole;
        return $found ? clone $this->whole : false;
    }

    /** Passes everything else on, but never lets this post be written to the real cache. */
    public function __call(string $method, array $arguments)
    {
        [$first, $second, $third] = $arguments + [null, null, null];
        if ($method === 'delete' && $this->isPost($first, $second)) {
            $this->whole = null;
        } elseif (in_array($method, ['add', 'set', 'replace'], true) && $this->isPost($first, $third)) {
            return true;
        } elseif (in_array($method, ['add_multiple', 'set_multiple'], true) && $second === 'posts') {
            unset($arguments[0][$this->id]);
        }
        return $this->cache->$method(...$arguments);
    }

    public function __get(string $name)
    {
        return $this->cache->$name;
    }

    public function __set(string $name, $value): void
    {
        $this->cache->$name = $value;
    }

    public function __isset(string $name): bool
    {
        return isset($this->cache->$name);
    }

    private function isPost($key, $group): bool
    {
        return $group === 'posts' && is_numeric($key) && (int) $key === $this->id
            && !(is_multisite() && ms_is_switched());
    }
}
