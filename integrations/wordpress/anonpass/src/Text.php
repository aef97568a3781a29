<?php

namespace AnonPass;

/**
 * The text of a members' post, cut at its divider: the "Members only" block or shortcode. The
 * teaser above it is free, and the rest is paid.
 */
final class Text
{
    /** The block, or the classic editor's shortcode. */
    private const DIVIDER = '~<!--\s*wp:anonpass/members\b(.*?)/?-->|(?<!\[)\[anonpass\b([^\]]*)\]~is';

    /**
     * @param string $paid Starts with the divider.
     * @param string[]|null $plans Any one of these opens it. Null means any plan.
     */
    private function __construct(public string $teaser, public string $paid, public ?array $plans)
    {
    }

    /**
     * Null for a text with no divider, which is free. With several, a plan must be listed in each.
     */
    public static function cut(string $whole): ?self
    {
        if (!preg_match_all(self::DIVIDER, $whole, $dividers, PREG_SET_ORDER | PREG_OFFSET_CAPTURE)) {
            return null;
        }
        $at = $dividers[0][0][1];
        $plans = null;
        foreach ($dividers as $found) {
            $own = isset($found[2]) ? self::plansIn($found[2][0]) : self::plansOfBlock($found[1][0]);
            $plans = $own === null ? $plans : array_values(array_intersect($own, $plans ?? $own));
        }
        return new self(substr($whole, 0, $at), substr($whole, $at), $plans);
    }

    /** A members' post whose paid text cannot be found. No plan opens it. */
    public static function withoutPaidText(string $teaser): self
    {
        return new self($teaser, '', []);
    }

    /** Also removes a paragraph that held nothing but a divider. */
    public static function withoutDividers(string $html): string
    {
        $marked = preg_replace(self::DIVIDER, "\0", $html);
        return preg_replace('~<p>\s*\0\s*</p>|\0~', '', $marked);
    }

    /**
     * Reads plan ids however a person has separated or quoted them. Null (any plan) if none is
     * typed.
     */
    public static function plansIn(string $typed): ?array
    {
        $words = preg_replace('/\bplans?\s*=/', '', strtolower(html_entity_decode($typed)));
        preg_match_all('/[a-z][a-z0-9-]*/', $words, $ids);
        return trim($typed, ' /') === '' ? null : $ids[0];
    }

    /** Damaged attributes open the post for no plan. */
    private static function plansOfBlock(string $json): ?array
    {
        $attributes = json_decode(trim($json) ?: '{}', true);
        $plans = is_array($attributes) ? $attributes['plans'] ?? '' : null;
        return is_string($plans) ? self::plansIn($plans) : [];
    }
}
