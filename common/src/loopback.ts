// This has no imports, so that the command line can use it without loading the schemas.

/** Whether browsers take a URL's `hostname` for this computer. */
export function isLoopbackHost(hostname: string): boolean {
  return /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}
