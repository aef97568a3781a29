<?php

namespace AnonPass;

/**
 * Ends a rendered teaser (the free part of a members' post, above its divider) with a notice. The
 * stored post has a placeholder where its paid text was taken out.
 */
final class Teaser
{
    public const SUBSCRIBE_URL = 'anonpass_subscribe_url';

    /** @var string[] What `the_content` was given. It is a stack, as a block may render another post. */
    private static array $inputs = [];

    public static function register(): void
    {
        add_filter('the_content', fn ($content) => self::$inputs[] = $content, PHP_INT_MIN);
        // After blocks and shortcodes, and before most of what other plugins append.
        add_filter('the_content', [self::class, 'addNotice'], 20);
        add_filter('the_content', [self::class, 'guard'], PHP_INT_MAX);
    }

    public static function addNotice($html)
    {
        return Placeholder::isIn((string) $html) ? $html . self::notice() : $html;
    }

    /**
     * The last filter on a post's HTML, which cuts off any paid text that is still in it. Page
     * builders such as Elementor ignore the text that they are given, and print a copy of their
     * own.
     */
    public static function guard($html)
    {
        $input = (string) array_pop(self::$inputs);
        $post = get_post();
        $rendered = Text::cut((string) $html);
        if ($rendered && self::mayShowAll($post, $rendered)) {
            return Text::withoutDividers($html);
        }
        if ($rendered) {
            Page::isOwnPage($post) && Page::announceTeaser($rendered->plans);
            return $rendered->teaser . Markup::closersOf($rendered->teaser) . self::notice();
        }
        // The builder's copy has no divider to cut at, so render the stored teaser instead.
        if (Placeholder::isIn($input) && !Placeholder::isIn((string) $html)) {
            $teaser = has_blocks($input) ? do_blocks($input) : wpautop($input);
            return Placeholder::removeFrom(do_shortcode($teaser)) . self::notice();
        }
        return is_string($html) ? Placeholder::removeFrom($html) : $html;
    }

    /** A subscriber gets it only on the post's own page, and must meet the plans of both copies. */
    private static function mayShowAll(?\WP_Post $post, Text $rendered): bool
    {
        if (!Conversion::protects() || ($post && current_user_can('edit_post', $post->ID))) {
            return true;
        }
        $mayShowAll = Page::isOwnPage($post) && Reader::mayRead($post, $rendered)
            && Reader::mayRead($post, Storage::textOf($post) ?? $rendered);
        $mayShowAll && PageCaches::markPrivate();
        return $mayShowAll;
    }

    private static function notice(): string
    {
        if (doing_filter('get_the_excerpt')) {
            return '';
        }
        $links = Page::isOwnPage(get_post())
            ? [
                __('Subscribe', 'anonpass') => get_option(self::SUBSCRIBE_URL),
                __('Already a member? Set up Anon-Pass', 'anonpass') => '/.well-known/anonpass/subscribe',
                __('Sign in with a password', 'anonpass') => is_user_logged_in() ? '' : wp_login_url(get_permalink()),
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
