<?php

namespace AnonPass;

/** Comments by anonymous subscribers, whose name and IP address must not be remembered. */
final class Comments
{
    public static function register(): void
    {
        add_action('comment_form_top', [self::class, 'warn']);
        add_filter('comment_form_field_cookies', fn ($field) => Reader::isAnonymous() ? '' : $field, PHP_INT_MAX);
        add_action('pre_comment_on_post', [self::class, 'declineCookies']);
        add_filter('pre_comment_user_ip', fn ($address) => self::rateLimitKey() ? '' : $address);
        add_action('check_comment_flood', [self::class, 'replaceLimit'], 0);
        add_action('wp_insert_comment', function () {
            self::rateLimitKey() && set_transient(self::rateLimitKey(), time(), 5 * MINUTE_IN_SECONDS);
        });
    }

    public static function warn(): void
    {
        $words = __(
            'A comment names this visit: the publisher can tie it to the other pages that you open during the visit.',
            'anonpass'
        );
        // The in-page client adds a note of its own to any form that lacks this element.
        Reader::isAnonymous() && printf('<p><anonpass-note role="note">%s</anonpass-note></p>', esc_html($words));
    }

    /** "Save my name" would send the name and e-mail address with every later visit. */
    public static function declineCookies(): void
    {
        if (Reader::isAnonymous()) {
            unset($_POST['wp-comment-cookies-consent']);
        }
    }

    /** WordPress limits comments by address, and every subscriber comes from the gateway's. */
    public static function replaceLimit(): void
    {
        if (self::rateLimitKey()) {
            remove_action('check_comment_flood', 'check_comment_flood_db');
            add_filter('wp_is_comment_flood', [self::class, 'isFlood']);
        }
    }

    public static function isFlood($isFlood): bool
    {
        $last = get_transient(self::rateLimitKey());
        return $isFlood || ($last && apply_filters('comment_flood_filter', false, (int) $last, time()));
    }

    /**
     * The transient that holds the time of this session's last comment, or null without a session.
     * It is kept apart from the comment, and only briefly, so the database ties no comment to a
     * session.
     */
    private static function rateLimitKey(): ?string
    {
        $session = is_user_logged_in() ? null : Reader::session();
        return $session ? 'anonpass_comment_' . wp_hash($session) : null;
    }
}
