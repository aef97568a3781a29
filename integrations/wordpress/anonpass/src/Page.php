<?php

namespace AnonPass;

/**
 * A post's own page, which is the only place where a reader gets its paid text. Everyone else gets
 * the teaser: the free part, above the divider that the author put in.
 */
final class Page
{
    private static ?int $shown = null;

    public static function register(): void
    {
        // Otherwise the gateway takes every reply for a teaser.
        add_action('init', fn () => headers_sent() || header('Anonpass-Teaser: no'));
        // The first hook after the query, and before WordPress counts the post's pages.
        add_filter('pre_handle_404', [self::class, 'open'], 0, 2);
        add_action('wp_head', [self::class, 'printClient'], 1);
        add_filter('rss_enclosure', [self::class, 'enclosure']);
        add_filter('atom_enclosure', [self::class, 'enclosure']);
    }

    /**
     * Gives the queried post its whole text if the reader may have it, and otherwise only its
     * teaser.
     */
    public static function open($handled, \WP_Query $query)
    {
        $post = $query->is_singular() && !$query->is_feed() && !$query->is_embed() ? $query->post : null;
        self::$shown = $post?->ID;
        $text = Storage::textOf($post);
        if ($text && Reader::mayRead($post, $text)) {
            PageCaches::markPrivate();
            // The divider stays in, so a plugin that saves this object does not make the post free.
            $post->post_content = Storage::wholeOf($post)['post_content'];
            WholePostCache::install($post->ID);
        } elseif ($text) {
            if (Text::cut($post->post_content)) {
                $post->post_content = Placeholder::after($text->teaser);
            }
            self::announceTeaser($text->plans);
        }
        return $handled;
    }

    /** The gateway serves this script if the service has the in-page client. */
    public static function printClient(): void
    {
        if (apply_filters('anonpass_in_page_script', true)) {
            // Without the last attribute, Cloudflare's Rocket Loader keeps the script from running.
            $src = '/.well-known/anonpass/client.js';
            wp_print_script_tag(['src' => $src, 'async' => true, 'data-cfasync' => 'false']);
        }
    }

    /**
     * Tells the gateway that this reply is a teaser, and which plans would open it (null for any).
     * The gateway passes that on to subscribers' software, which then logs in.
     */
    public static function announceTeaser(?array $plans): void
    {
        PageCaches::forbidStoring();
        if (headers_sent()) {
            return;
        }
        header('Anonpass-Teaser: ' . ($plans === null ? 'any' : (implode(' ', $plans) ?: 'no')));
        header('Vary: Cookie, Anonpass-Plan', false);
    }

    public static function isOwnPage(?\WP_Post $post): bool
    {
        return $post && $post->ID === self::$shown;
    }

    /**
     * Leaves a media file out of feeds unless the teaser has it too. WordPress remembers the media
     * that a post linked to before it became a members' post.
     */
    public static function enclosure($tag)
    {
        $text = Storage::textOf(get_post());
        preg_match('/(?:url|href)="([^"]+)"/', $tag, $address);
        $isShown = !$text || str_contains(html_entity_decode($text->teaser), html_entity_decode($address[1] ?? $tag));
        return $isShown ? $tag : '';
    }
}
