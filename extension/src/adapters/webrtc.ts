type Policy = 'disable_non_proxied_udp' | 'proxy_only';

/** WebRTC goes around a proxy unless it is told not to. With no policy, the person's own returns. */
export async function confineWebRtc(
  policy: Policy | undefined,
  where: { scope?: 'incognito_persistent' } = {},
): Promise<void> {
  if (!(await chrome.permissions.contains({ permissions: ['privacy'] }))) return;
  const setting = chrome.privacy.network
    .webRTCIPHandlingPolicy as chrome.types.ChromeSetting<string>;
  await (policy ? setting.set({ ...where, value: policy }) : setting.clear(where));
}
