<?php

namespace AnonPass;

/** A post's own page, which is the only place where a reader gets its paid text. */
final class Page
{
    public const SUBSCRIBE_URL = 'anonpass_subscribe_url';

    public static function register(): void
    {
        // Otherwise the gateway takes every reply for a teaser.
        add_action('init', fn () => headers_sent() || header('Anonpass-Teaser: no'));
        // The first hook after the query, and before WordPress counts the post's pages.
        add_filter('pre_handle_404', [self::class, 'open'], 0, 2);
        add_filter('the_content', [self::class, 'endTeaser'], 20);
        add_action('wp_head', [self::class, 'printClient'], 1);
        add_filter('rss_enclosure', [self::class, 'enclosure']);
        add_filter('atom_enclosure', [self::class, 'enclosure']);
    }

    public static function open($handled, \WP_Query $query)
    {
        $post = $query->is_singular() && !$query->is_feed() && !$query->is_embed() ? $query->post : null;
        $text = Storage::textOf($post);
        if ($text && Reader::mayRead($post, $text)) {
            $post->post_content = $text->withoutDivider();
            self::keepFromCaches();
        } elseif ($text) {
            $post->post_content = $text->teaser . Storage::PLACEHOLDER;
            self::announceTeaser($text->plans);
        }
        return $handled;
    }

    /** The gateway serves this script if the service has the in-page client. */
    public static function printClient(): void
    {
        if (apply_filters('anonpass_in_page_script', true)) {
            wp_print_script_tag(['src' => '/.well-known/anonpass/client.js', 'async' => true]);
        }
    }

    /** The gateway tells subscribers' agents which plans would open this. */
    public static function announceTeaser(?array $plans): void
    {
        header('Anonpass-Teaser: ' . ($plans === null ? 'any' : (implode(' ', $plans) ?: 'no')));
        header('Vary: Cookie, Anonpass-Plan', false);
    }

    /** The gateway marks replies private, but a cache may stand between it and WordPress. */
    public static function keepFromCaches(): void
    {
        defined('DONOTCACHEPAGE') || define('DONOTCACHEPAGE', true);
        header_register_callback(function () {
            header('Cache-Control: private, no-cache');
            header_remove('Expires');
        });
    }

    public static function endTeaser($html)
    {
        if (!str_contains((string) $html, Storage::PLACEHOLDER)) {
            return $html;
        }
        // A divider inside a group or a column leaves that open.
        $teaser = force_balance_tags(str_replace(Storage::PLACEHOLDER, '', $html));
        return doing_filter('get_the_excerpt') ? $teaser : $teaser . self::notice();
    }

    /** WordPress remembers the media that a post linked to before it got its divider. */
    public static function enclosure($tag)
    {
        $text = Storage::textOf(get_post());
        preg_match('/(?:url|href)="([^"]+)"/', $tag, $address);
        $isShown = !$text || str_contains(html_entity_decode($text->teaser), html_entity_decode($address[1] ?? $tag));
        return $isShown ? $tag : '';
    }

    private static function notice(): string
    {
        $isOwnPage = is_singular() && get_queried_object_id() === get_the_ID();
        $links = $isOwnPage
            ? [
                __('Subscribe', 'anonpass') => get_option(self::SUBSCRIBE_URL),
                __('Sign in', 'anonpass') => is_user_logged_in() ? '' : wp_login_url(get_permalink()),
            ]
            : [__('Continue reading', 'anonpass') => get_permalink()];
        $anchors = [];
        foreach (array_filter($links) as $words => $url) {
            $anchors[] = sprintf('<a href="%s">%s</a>', esc_url($url), esc_html($words));
        }
        $notice = sprintf(
            '<aside class="anonpass-teaser"><p><strong>%s</strong> %s</p></aside>',
            esc_html__('The rest is for members.', 'anonpass'),
            implode(' &middot; ', $anchors)
        );
        return apply_filters('anonpass_teaser_notice', $notice, get_post());
    }
}
