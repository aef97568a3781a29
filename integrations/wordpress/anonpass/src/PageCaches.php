<?php

namespace AnonPass;

/**
 * A page cache answers before plugins load, and keeps a page without its headers. So it may keep
 * neither a members' post nor its free preview. It should also skip requests with the marker
 * cookie, which the gateway adds to every anonymous subscriber's request.
 */
final class PageCaches
{
    /** What Cache Enabler skips while its own setting is empty. */
    private const ENABLER_DEFAULT = '/^(wp-postpass|wordpress_logged_in|comment_author)_/';

    public static function register(): void
    {
        add_action('wp_loaded', [self::class, 'configureSuperCache']);
        add_action('wp_loaded', [self::class, 'configureEnabler']);
    }

    /** The gateway marks replies private, but a cache may stand between it and WordPress. */
    public static function markPrivate(): void
    {
        self::forbidStoring();
        header_register_callback(function () {
            header('Cache-Control: private, no-cache');
            header_remove('Expires');
        });
    }

    /** Page caches for WordPress obey this constant. */
    public static function forbidStoring(): void
    {
        defined('DONOTCACHEPAGE') || define('DONOTCACHEPAGE', true);
    }

    public static function purge(): void
    {
        function_exists('wp_cache_clear_cache') && wp_cache_clear_cache(is_multisite() ? get_current_blog_id() : 0);
        do_action('cache_enabler_clear_site_cache');
    }

    public static function configureSuperCache(): void
    {
        $rejected = array_filter((array) ($GLOBALS['wpsc_rejected_cookies'] ?? []));
        $isOn = !empty($GLOBALS['cache_enabled']) && function_exists('wp_cache_setting');
        if ($isOn && !in_array(Reader::MARKER, $rejected, true) && is_writable($GLOBALS['wp_cache_config_file'])) {
            wp_cache_setting('wpsc_rejected_cookies', [...$rejected, Reader::MARKER]);
        }
    }

    public static function configureEnabler(): void
    {
        $settings = class_exists('Cache_Enabler', false) ? get_option('cache_enabler') : null;
        $pattern = ($settings['excluded_cookies'] ?? '') ?: self::ENABLER_DEFAULT;
        if (is_array($settings) && !str_contains($pattern, Reader::MARKER)) {
            // Cache Enabler writes every pattern between slashes.
            $settings['excluded_cookies'] = '/^' . Reader::MARKER . '$|' . substr($pattern, 1);
            update_option('cache_enabler', $settings);
        }
    }
}
