<?php

namespace AnonPass;

/** Who is asking, and what they may read. */
final class Reader
{
    public const USER_PLANS = 'anonpass_plans';
    /** The gateway adds this cookie to every request of a session. It has one value for everyone. */
    public const MARKER = '__Host-anonpass-marker';
    private const MIN_SECRET_LENGTH = 32;
    private const MAX_SIGNATURE_SECONDS = 300;

    public static function register(): void
    {
        // This lets `anonpass doctor` name the reason why a subscriber got a teaser.
        add_action('init', function () {
            if (self::header('SESSION') !== '' && self::signatureFault() && !headers_sent()) {
                header('Anonpass-Signature-Fault: ' . self::signatureFault());
            }
        });
    }

    /**
     * Editors may, and so may anyone whose anonymous session or user account has a plan that opens
     * it.
     */
    public static function mayRead(\WP_Post $post, Text $text): bool
    {
        if (current_user_can('edit_post', $post->ID)) {
            return true;
        }
        $held = array_filter([self::session() ? self::header('PLAN') : null, ...self::userPlans()]);
        return (bool) array_intersect($held, $text->plans ?? $held);
    }

    /**
     * The anonymous session's id, if the gateway signed it. Anyone who reaches WordPress directly
     * can send the gateway's headers, but not their signature.
     */
    public static function session(): ?string
    {
        return self::signatureFault() ? null : self::header('SESSION');
    }

    /** Anyone can send the marker, so this must never be a reason to allow anything. */
    public static function isAnonymous(): bool
    {
        return (isset($_COOKIE[self::MARKER]) || self::session()) && !is_user_logged_in();
    }

    public static function secret(): ?string
    {
        $secret = defined('ANONPASS_SITE_SECRET') ? trim((string) ANONPASS_SITE_SECRET) : '';
        return strlen($secret) >= self::MIN_SECRET_LENGTH ? $secret : null;
    }

    /** Why the gateway's signature on this request can't be trusted, or null if it can. */
    private static function signatureFault(): ?string
    {
        $secret = self::secret();
        if (!$secret) {
            return 'no_secret';
        }
        if (!preg_match('/^(\d{1,12})\.([0-9a-f]{64})$/', self::header('SIGNATURE'), $parts)) {
            return 'unsigned';
        }
        [, $time, $signature] = $parts;
        $signed = implode("\n", [$time, self::header('SESSION'), self::header('PLAN'), self::header('ATTRIBUTES')]);
        if (!hash_equals(hash_hmac('sha256', $signed, $secret), $signature)) {
            return 'other_secret';
        }
        return abs(time() - (int) $time) > self::MAX_SIGNATURE_SECONDS ? 'clock' : null;
    }

    private static function header(string $name): string
    {
        return wp_unslash($_SERVER["HTTP_ANONPASS_$name"] ?? '');
    }

    /** Having an account is not enough, since many sites let anyone register. */
    private static function userPlans(): array
    {
        $user = wp_get_current_user();
        if (!$user->exists()) {
            return [];
        }
        $plans = Text::plansIn((string) get_user_option(self::USER_PLANS, $user->ID)) ?? [];
        return array_values(apply_filters('anonpass_user_plans', $plans, $user));
    }
}
