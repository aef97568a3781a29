// The directory is the service's signed document of settings and keys. Every origin must serve the
// same current one, since readers' clients (agents) refuse a service whose copies differ.

import { MAX_DIRECTORY_BYTES, openDirectory, type Service } from '../../../common/src/directory.ts';
import { periodAt } from '../../../common/src/epochs.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import { type Finding, fault, findingsOrOk } from './finding.ts';
import { CheckAborted, checkEach, type Probe } from './probe.ts';

const PASS_ON = `Pass ${ROUTES.directory}, and every path below it, to Anon-Pass unchanged and with no sign-in or bot check.`;
const REFRESH = `Restart every server with the same config, and purge ${ROUTES.directory} from caches.`;

export const originsOf = ({ origins, authUrl }: Service): Set<string> =>
  new Set([...origins, authUrl]);

export async function fetchService(probe: Probe, origin: string): Promise<Service> {
  const url = new URL(ROUTES.directory, origin);
  const { status, headers, body } = await probe.request(url, { maxBytes: MAX_DIRECTORY_BYTES });
  if (headers.has('location')) {
    const says = `${url} redirects to ${headers.get('location')}, which agents do not follow.`;
    throw new CheckAborted(fault(says, `Give the site's final address. If this is it: ${PASS_ON}`));
  }
  if (status !== 200) {
    const next = status >= 500 ? "Read the gateway's log, and check its auth URL." : PASS_ON;
    throw new CheckAborted(fault(`${url} answers ${status}.`, next));
  }
  const { verifyDirectory } = await loadCore();
  try {
    return openDirectory(body.toString(), verifyDirectory);
  } catch {
    throw new CheckAborted(fault(`${url} is not a signed directory, or was altered.`, PASS_ON));
  }
}

/** The directory without its keys, since a valid copy may lack some just after a period begins. */
const settingsOf = (service: Service): string =>
  JSON.stringify({ ...service, issuerKeys: undefined, ticketKeys: undefined });

export async function checkDirectory(probe: Probe, service: Service, url: URL): Promise<Finding[]> {
  const origins = originsOf(service);
  const period = periodAt(service, Date.now());
  const copies = await checkEach(origins, async (origin) => {
    const copy = await fetchService(probe, origin);
    if (copy.serviceId !== service.serviceId) {
      const next = 'Give every server the same seed, and every gateway the same auth URL.';
      return [fault(`${origin} serves another service's directory.`, next)];
    }
    if (settingsOf(copy) !== settingsOf(service)) {
      return [fault(`${origin} and ${url.origin} serve different directories.`, REFRESH)];
    }
    if (!copy.ticketKeys.some((key) => key.period === period)) {
      const next = `Check the server's clock, and renew its bundle if it runs from one. ${REFRESH}`;
      return [fault(`The directory at ${origin} has no key for today.`, next)];
    }
    if (!service.origins.includes(origin)) return [];
    const { status } = await probe.request(new URL(ROUTES.subscribe, origin));
    return status === 200 ? [] : [fault(`Voucher links to ${origin} get ${status}.`, PASS_ON)];
  });
  const unlisted =
    !origins.has(url.origin) &&
    fault(
      `The directory does not list ${url.origin}, so no agent will log in there.`,
      'Add it to "origins" in the config, or redirect it to an origin that is listed.',
    );
  return findingsOrOk(
    [unlisted, ...copies],
    `The same current directory is on ${[...origins].join(', ')}.`,
  );
}
