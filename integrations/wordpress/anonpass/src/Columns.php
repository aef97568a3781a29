<?php

namespace AnonPass;

/**
 * Converts between a post's whole text and what its row holds. Two columns can have the text:
 * `post_content`, and `post_content_filtered`, where plugins such as Markdown keep its source.
 * Both are in every `WP_Post`, so in a members' post neither may hold paid text. The row keeps the
 * free beginning (the teaser) and a placeholder, whose id names the rest in the table PaidTexts.
 */
final class Columns
{
    public const EMPTY = ['post_content' => '', 'post_content_filtered' => ''];

    /** A post's two text columns, as strings. */
    public static function of(array|object $post): array
    {
        return array_map('strval', array_intersect_key((array) $post, self::EMPTY)) + self::EMPTY;
    }

    /** Asks the database, as the object cache may be giving out the whole text. */
    public static function stored(int $id): array
    {
        global $wpdb;
        $query = "SELECT post_content, post_content_filtered FROM $wpdb->posts WHERE ID = %d";
        return self::of($id ? $wpdb->get_row($wpdb->prepare($query, $id)) ?? [] : []);
    }

    /**
     * Replaces each placeholder with its paid text. One with no id stands for the post's own text.
     * `$before` is the post's stored row, if these columns are about to replace it.
     */
    public static function joined(array $columns, array $before = self::EMPTY): array
    {
        $source = $columns['post_content_filtered'];
        // Version 1 had a placeholder with no id, and kept the whole text in the second column.
        $isVersion1 = fn ($row) => str_contains($row['post_content'], Placeholder::WITHOUT_ID)
            && $row['post_content_filtered'] === $source && Text::cut($source);
        if ($isVersion1($columns) || $isVersion1($before)) {
            $columns['post_content_filtered'] = '';
        }
        $ownText = fn () => Text::cut($source)?->paid
            ?? ($before === self::EMPTY ? null : Text::cut(self::joined($before)['post_content'])?->paid);
        $fill = fn (?string $id) => $id ? PaidTexts::get($id) : $ownText();
        return array_map(fn ($column) => Placeholder::replace($column, $fill), $columns);
    }

    /**
     * Moves the paid text to PaidTexts, and leaves a placeholder. If the post's stored row,
     * `$before`, already has a placeholder for the same text, its id is reused.
     */
    public static function split(array $whole, array $before): array
    {
        $known = Placeholder::idsIn(implode($before));
        $idOf = fn (string $body) => current(array_filter($known, fn ($id) => PaidTexts::get($id) === $body))
            ?: PaidTexts::add($body);
        ['post_content' => $content, 'post_content_filtered' => $source] = $whole;
        $text = Text::cut($content);
        // The source may be in any format, so all of it is hidden.
        $hidesSource = $source !== '' && ($text || Placeholder::isIn($content) || Text::cut($source));
        return [
            'post_content' => $text ? Placeholder::after($text->teaser, $idOf($text->paid)) : $content,
            'post_content_filtered' => $hidesSource ? Placeholder::after('', $idOf($source)) : $source,
        ];
    }

    /** What a post's row should hold. Revisions keep the whole text, as only a post's editors see them. */
    public static function toStore(string $type, array $columns, array $before): array
    {
        // A placeholder that is left after joining was hidden in a paid text, or pieced together
        // from two parts. Nobody has checked that the author may read the text that it names, so
        // its id is removed.
        $drop = fn (?string $id) => $id && PaidTexts::get($id) !== null ? Placeholder::WITHOUT_ID : null;
        $whole = array_map(fn ($column) => Placeholder::replace($column, $drop), self::joined($columns, $before));
        $isProtected = $type !== 'revision' && Conversion::protects()
            && (is_post_type_viewable($type) || Placeholder::isIn(implode($columns) . implode($before)));
        return $isProtected ? self::split($whole, $before) : $whole;
    }
}
