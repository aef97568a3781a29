// The flags that say what a gateway guards: another server, or a static site.

import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Site } from '../../gateway-plugin/src/proxy/site.ts';
import { httpUrl } from './options.ts';

export interface SiteFlags {
  readonly upstream?: string;
  readonly files?: string;
  readonly memberFiles?: string;
  readonly config?: string;
}

function upstreamUrl(text: string): string {
  if (!existsSync(text)) return httpUrl(text);
  throw new InvalidArgumentError('To serve a folder, give --files and --member-files.');
}

export function addSiteOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--upstream <url>', 'the origin of a site to guard')
        .env('ANONPASS_UPSTREAM')
        .argParser(upstreamUrl),
    )
    .addOption(
      new Option('--files <folder>', 'a static site, as built for strangers').env('ANONPASS_FILES'),
    )
    .addOption(
      new Option('--member-files <folder>', 'the same site, as built for subscribers').env(
        'ANONPASS_MEMBER_FILES',
      ),
    )
    .addOption(
      new Option('--config <file>', "the gateway's guarded paths, budgets and paywall").env(
        'ANONPASS_GATEWAY_CONFIG',
      ),
    );
}

/**
 * Returns the upstream's URL or the static site that the flags name, if any. `secretDir` holds the
 * service's seed, and must not be inside the folders that are served.
 */
export async function openSite(
  { upstream, files, memberFiles }: SiteFlags,
  secretDir?: string,
): Promise<string | Site | undefined> {
  if (files === undefined && (upstream || memberFiles === undefined)) return upstream;
  if (files === undefined || memberFiles === undefined) {
    throw new Error(
      'Give both --files, the build for strangers, and --member-files, the build for subscribers.',
    );
  }
  const { StaticSite } = await import('../../gateway-plugin/src/static/site.ts');
  const site = new StaticSite(files, memberFiles);
  if (secretDir && site.serves(secretDir)) {
    throw new Error(
      `The site's folders contain ${secretDir}, so its seed could be downloaded. Move it.`,
    );
  }
  return site;
}
