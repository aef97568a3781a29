<?php

namespace AnonPass;

/** What editors and administrators see: the block, the settings, a member's plans and warnings. */
final class Admin
{
    public static function register(string $plugin): void
    {
        add_action('init', function () use ($plugin) {
            $needs = ['wp-blocks', 'wp-block-editor', 'wp-components', 'wp-data', 'wp-element', 'wp-i18n'];
            $version = filemtime(dirname($plugin) . '/divider.js');
            wp_register_script('anonpass-divider', plugins_url('divider.js', $plugin), $needs, $version);
            register_block_type('anonpass/members', ['editor_script' => 'anonpass-divider']);
        });
        add_action('admin_init', [self::class, 'addSettings']);
        add_action('admin_notices', [self::class, 'warn']);
        add_filter('display_post_states', [self::class, 'labelPost'], 10, 2);
        add_action('edit_user_profile', [self::class, 'showPlans']);
        add_action('edit_user_profile_update', [self::class, 'savePlans']);
    }

    public static function addSettings(): void
    {
        add_settings_section('anonpass', 'Anon-Pass', '__return_null', 'reading');
        register_setting('reading', Teaser::SUBSCRIBE_URL, ['sanitize_callback' => 'sanitize_url']);
        add_settings_field(
            Teaser::SUBSCRIBE_URL,
            __('Where Subscribe leads', 'anonpass'),
            fn () => self::textField(Teaser::SUBSCRIBE_URL, get_option(Teaser::SUBSCRIBE_URL)),
            'reading',
            'anonpass',
            ['label_for' => Teaser::SUBSCRIBE_URL]
        );
    }

    public static function warn(): void
    {
        $warnings = [];
        if (!Reader::secret() && current_user_can('manage_options')) {
            $warnings[] = __(
                'Subscribers get only teasers until wp-config.php defines ANONPASS_SITE_SECRET (32+ characters).',
                'anonpass'
            );
        }
        if (!Conversion::protects() && Tools::isAllowed()) {
            $warnings[] = __("Members' posts are free for everyone. See Tools → Anon-Pass.", 'anonpass');
        }
        $exposed = ['post_type' => 'attachment', 'meta_key' => Files::EXPOSED];
        foreach (current_user_can('upload_files') ? get_posts($exposed) : [] as $file) {
            /* translators: %s is a file's address. */
            $words = __('Anyone may be able to download %s, as it could not be moved out of uploads.', 'anonpass');
            $warnings[] = sprintf($words, wp_get_attachment_url($file->ID));
        }
        foreach ($warnings as $warning) {
            printf('<div class="notice notice-error"><p>Anon-Pass: %s</p></div>', esc_html($warning));
        }
    }

    /** Labels members' posts in the list of posts, and warns of one whose paid text is lost. */
    public static function labelPost($states, $post)
    {
        $text = Storage::textOf($post);
        if ($text?->paid === '') {
            $states['anonpass'] = esc_html__('Paid text is missing: restore a revision', 'anonpass');
        } elseif ($text || metadata_exists('post', $post->ID, Files::POST)) {
            $states['anonpass'] = esc_html__('Members', 'anonpass');
        }
        return $states;
    }

    public static function showPlans(\WP_User $user): void
    {
        if (!current_user_can('promote_users')) {
            return;
        }
        printf(
            '<h2>Anon-Pass</h2><table class="form-table"><tr><th><label for="%s">%s</label></th><td>',
            esc_attr(Reader::USER_PLANS),
            esc_html__("Member's plans", 'anonpass')
        );
        self::textField(Reader::USER_PLANS, get_user_option(Reader::USER_PLANS, $user->ID));
        echo '</td></tr></table>';
    }

    /** WordPress has checked the form's nonce. */
    public static function savePlans(int $user): void
    {
        $typed = $_POST[Reader::USER_PLANS] ?? null;
        if (is_string($typed) && current_user_can('promote_users')) {
            update_user_option($user, Reader::USER_PLANS, implode(' ', Text::plansIn(wp_unslash($typed)) ?? []));
        }
    }

    private static function textField(string $name, $value): void
    {
        printf('<input type="text" class="regular-text" id="%1$s" name="%1$s" value="%2$s">', $name, esc_attr($value));
    }
}
