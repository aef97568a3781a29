<?php

namespace AnonPass;

/** Who is asking, and what they may read. */
final class Reader
{
    public const USER_PLANS = 'anonpass_plans';
    private const MIN_SECRET_LENGTH = 32;
    private const MAX_SIGNATURE_SECONDS = 300;

    public static function mayRead(\WP_Post $post, Text $text): bool
    {
        if (current_user_can('edit_post', $post->ID)) {
            return true;
        }
        $held = array_filter([self::sessionPlan(), ...self::userPlans()]);
        return (bool) array_intersect($held, $text->plans ?? $held);
    }

    public static function secret(): ?string
    {
        $secret = defined('ANONPASS_SITE_SECRET') ? trim((string) ANONPASS_SITE_SECRET) : '';
        return strlen($secret) >= self::MIN_SECRET_LENGTH ? $secret : null;
    }

    /** Anyone who reaches WordPress directly can send the headers, but not their signature. */
    private static function sessionPlan(): ?string
    {
        $header = fn (string $name) => wp_unslash($_SERVER["HTTP_ANONPASS_$name"] ?? '');
        $secret = self::secret();
        if (!$secret || !preg_match('/^(\d{1,12})\.([0-9a-f]{64})$/', $header('SIGNATURE'), $parts)) {
            return null;
        }
        [, $time, $signature] = $parts;
        $signed = implode("\n", [$time, $header('SESSION'), $header('PLAN'), $header('ATTRIBUTES')]);
        $isFresh = abs(time() - (int) $time) <= self::MAX_SIGNATURE_SECONDS;
        return $isFresh && hash_equals(hash_hmac('sha256', $signed, $secret), $signature) ? $header('PLAN') : null;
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
