// One URL names any of the three kinds of Redis deployment.

export interface RedisAddress {
  readonly topology: 'single' | 'sentinel' | 'cluster';
  readonly tls: boolean;
  readonly nodes: { host: string; port: number }[];
  readonly username?: string;
  readonly password?: string;
  readonly db: number;
  readonly masterName?: string;
  readonly sentinelUsername?: string;
  readonly sentinelPassword?: string;
  /** The paths of PEM files: the authority to trust, and this client's own certificate and key. */
  readonly tlsFiles: Partial<Record<(typeof TLS_FILES)[number], string>>;
  /** The URL without its credentials, fit for a log. */
  readonly label: string;
}

const TLS_FILES = ['ca', 'cert', 'key'] as const;
const SENTINEL_LOGIN = ['sentinelUsername', 'sentinelPassword'];

// `URL` alone cannot read a list of hosts.
const SHAPE = /^(rediss?(?:\+(sentinel|cluster))?):\/\/(?:([^/?#]*)@)?([^/?#@]+)([/?][^#@]*)?$/;

export function parseRedisUrl(text: string): RedisAddress {
  try {
    return parse(text.trim());
  } catch {
    // Neither the URL nor the cause is quoted: both may hold the password.
    throw new Error(
      'The Redis URL is not of the form redis://[user:password@]host:port[/db], ' +
        'redis+sentinel://host:port,host:port/master[/db] or redis+cluster://host:port,host:port. ' +
        'Write rediss for TLS, and percent-encode the password. After a "?", rediss takes ca, cert ' +
        'and key, and a Sentinel takes sentinelUsername and sentinelPassword.',
    );
  }
}

/** Its errors need no real message, because `parseRedisUrl` replaces them. */
function parse(text: string): RedisAddress {
  const [, scheme, kind, credentials = '', hosts, rest = ''] = SHAPE.exec(text) ?? [];
  if (!scheme || !hosts) throw new Error('shape');
  const topology = (kind ?? 'single') as RedisAddress['topology'];
  const url = new URL(`redis://${credentials}@host${rest}`);
  const nodes = hosts.split(',').map((node) => {
    const { hostname, port } = new URL(`redis://${node}`);
    const defaultPort = topology === 'sentinel' ? 26_379 : 6379;
    return { host: hostname.replace(/^\[|\]$/g, ''), port: port ? Number(port) : defaultPort };
  });
  const path = url.pathname.split('/').filter(Boolean).map(decodeURIComponent);
  const masterName = topology === 'sentinel' ? path.shift() : undefined;
  const [db = '0', ...extra] = path;
  const tls = scheme.startsWith('rediss');
  const query = Object.fromEntries(url.searchParams);
  const known: string[] = [...SENTINEL_LOGIN, ...(tls ? TLS_FILES : [])];
  const { sentinelUsername, sentinelPassword, ...tlsFiles } = query;
  const fitsTopology = {
    single: nodes.length === 1,
    sentinel: Boolean(masterName),
    cluster: db === '0',
  }[topology];
  const wellFormed =
    /^\d+$/.test(db) &&
    extra.length === 0 &&
    nodes.every(({ host }) => host) &&
    Object.keys(query).every((name) => known.includes(name)) &&
    fitsTopology;
  if (!wellFormed) throw new Error('parts');
  return {
    topology,
    tls,
    tlsFiles,
    nodes,
    username: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
    db: Number(db),
    masterName,
    sentinelUsername,
    sentinelPassword,
    label: `${scheme}://${hosts}${url.pathname}`,
  };
}
