<?php

/**
 * Plugin Name: Anon-Pass
 * Description: Members' posts that open for signed-in members and for anonymous subscribers.
 * Version: 0.0.0
 * Requires at least: 6.1
 * Requires PHP: 8.0
 * Update URI: false
 * Text Domain: anonpass
 */

namespace AnonPass;

defined('ABSPATH') || exit;

foreach (['Text', 'Reader', 'Storage', 'Page', 'Vault', 'Uses', 'Files', 'Downloads', 'Admin'] as $class) {
    require_once __DIR__ . "/src/$class.php";
}

register_activation_hook(__FILE__, [Storage::class, 'storeAll']);
Storage::register();
Page::register();
Vault::register();
Files::register();
Downloads::register();
Admin::register(__FILE__);
