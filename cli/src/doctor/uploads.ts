// nginx refuses a request of over 1 MB by default, which would block uploads through the proxy.

import { type Finding, warn } from './finding.ts';
import { Probe } from './probe.ts';

const BYTES = 2_000_000;

/** Uses OPTIONS, which changes nothing on the site. Only a 413 counts, not a dropped connection. */
export async function checkUploads(url: URL): Promise<Finding[]> {
  const options = { method: 'OPTIONS', body: ' '.repeat(BYTES) };
  const reply = await new Probe().request(url, options).catch(() => undefined);
  if (reply?.status !== 413) return [];
  return [
    warn(
      'A request of 2 MB gets 413, so nobody can upload a photograph.',
      'If the site takes uploads, raise the limit in each web server. In nginx, set "client_max_body_size".',
    ),
  ];
}
