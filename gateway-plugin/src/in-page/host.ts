export type Header = (name: string) => string | null | undefined;

/** Whether a request was made to that origin's host, by its own word or a proxy's. */
export function isHostOf(origin: string | undefined, header: Header): boolean {
  if (!origin) return false;
  const { protocol, host } = new URL(origin);
  const named = `${header('host') ?? header(':authority')},${header('x-forwarded-host') ?? ''}`;
  return named.split(',').some((each) => {
    const address = `${protocol}//${each.trim()}`;
    return URL.canParse(address) && new URL(address).host === host;
  });
}
