/**
 * Takes a URL's `hostname`. Names below `.localhost` are refused, as DNS may send them elsewhere.
 */
export const isLoopback = (hostname: string): boolean =>
  /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])$/.test(hostname);
