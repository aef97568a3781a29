type WebRtcPolicy = 'disable_non_proxied_udp' | 'proxy_only';

/**
 * Keeps WebRTC from bypassing the proxy. No `policy` restores the person's own setting. Does
 * nothing without the optional `privacy` permission.
 */
export async function confineWebRtc(
  policy: WebRtcPolicy | undefined,
  where: { scope?: 'incognito_persistent' } = {},
): Promise<void> {
  if (!(await chrome.permissions.contains({ permissions: ['privacy'] }))) return;
  const setting = chrome.privacy.network
    .webRTCIPHandlingPolicy as chrome.types.ChromeSetting<string>;
  await (policy ? setting.set({ ...where, value: policy }) : setting.clear(where));
}
