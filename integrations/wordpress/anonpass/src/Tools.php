<?php

namespace AnonPass;

/** The page Tools → Anon-Pass, which shows what is left to set up, and gives posts their whole text back. */
final class Tools
{
    private const PAGE = 'anonpass';

    public static function register(string $plugin): void
    {
        add_action('admin_menu', function () {
            add_management_page('Anon-Pass', 'Anon-Pass', 'edit_others_posts', self::PAGE, [self::class, 'show']);
        });
        add_filter('plugin_action_links_' . plugin_basename($plugin), function ($links) {
            return ['anonpass' => self::link('tools.php?page=' . self::PAGE, __('Set up', 'anonpass'))] + $links;
        });
        add_action('admin_post_anonpass_convert', [self::class, 'convert']);
    }

    /**
     * Whether the user may turn protection off. An editor can already free every post, one at a
     * time.
     */
    public static function isAllowed(): bool
    {
        return current_user_can('edit_others_posts') && current_user_can('edit_others_pages');
    }

    public static function convert(): void
    {
        check_admin_referer('anonpass_convert');
        $protect = isset($_POST['protect']);
        if (!self::isAllowed()) {
            wp_die(esc_html__('Only editors and administrators may do this.', 'anonpass'), 403);
        }
        if (!$protect && !isset($_POST['confirm'])) {
            wp_die(esc_html__('Go back and tick the box to confirm.', 'anonpass'), 400);
        }
        Conversion::start($protect);
        wp_safe_redirect(admin_url('tools.php?page=' . self::PAGE));
        exit;
    }

    public static function show(): void
    {
        // An unfinished conversion goes on for a few seconds at each load of this page.
        Conversion::resume();
        echo '<div class="wrap"><h1>Anon-Pass</h1>';
        self::showProgress();
        if (Conversion::protects() && current_user_can('manage_options')) {
            self::showSetUp();
        }
        printf('<h2>%s</h2>', esc_html__('Removing the plugin', 'anonpass'));
        printf('<form method="post" action="%s">', esc_url(admin_url('admin-post.php?action=anonpass_convert')));
        wp_nonce_field('anonpass_convert');
        Conversion::protects() ? self::offerGivingBack() : self::offerProtecting();
        echo '</form></div>';
    }

    private static function showProgress(): void
    {
        if (Conversion::failure()) {
            self::say(__('Some posts could not be converted. No text was lost.', 'anonpass'));
            self::say(Conversion::failure());
        } elseif (!Conversion::isDone()) {
            self::say(__('Posts are still being converted. Keep the plugin active until this line goes.', 'anonpass'));
            wp_print_inline_script_tag('setTimeout(() => location.reload(), 1000);');
        } elseif (!Conversion::protects()) {
            self::say(__('Every post has its whole text back. You can now remove the plugin.', 'anonpass'));
        }
    }

    private static function showSetUp(): void
    {
        $steps = [
            esc_html(Reader::secret()
                ? __('The site has its secret. The gateway needs the same one.', 'anonpass')
                : __("Define ANONPASS_SITE_SECRET in wp-config.php and in the gateway's environment.", 'anonpass')),
            esc_html__('In a post, insert the "Members only" block where the teaser ends.', 'anonpass'),
            self::link('options-reading.php#' . Teaser::SUBSCRIBE_URL, get_option(Teaser::SUBSCRIBE_URL)
                ? __('Change where Subscribe leads', 'anonpass')
                : __('Choose where Subscribe leads. Until then, teasers offer no way to pay.', 'anonpass')),
            self::link('site-health.php', __('Check in Site Health that members get paid files', 'anonpass')),
        ];
        printf('<h2>%s</h2><ol><li>%s</li></ol>', esc_html__('Setting up', 'anonpass'), implode('</li><li>', $steps));
    }

    private static function offerGivingBack(): void
    {
        self::say(__(
            "Without this plugin, members' posts show only their teasers, even to editors. "
                . 'Before you remove it for good, put the paid text back into the posts.',
            'anonpass'
        ));
        printf(
            '<p><label><input type="checkbox" name="confirm" required> %s</label></p>',
            esc_html__("I understand that everyone can then read members' posts and their files.", 'anonpass')
        );
        submit_button(__('Give every post its whole text back', 'anonpass'), 'secondary');
    }

    private static function offerProtecting(): void
    {
        self::say(__('The dividers are still in the posts, so you can protect them again.', 'anonpass'));
        submit_button(__("Protect members' posts again", 'anonpass'), 'primary', 'protect');
    }

    private static function link(string $page, string $words): string
    {
        return sprintf('<a href="%s">%s</a>', esc_url(admin_url($page)), esc_html($words));
    }

    private static function say(string $words): void
    {
        printf('<p>%s</p>', esc_html($words));
    }
}
