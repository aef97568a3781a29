// A static site that was built twice: once for strangers, and once for subscribers.

import { createReadStream } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { basename, dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import send from '@fastify/send';
import type { Visitor } from '../options.ts';
import type { Audience, Site } from '../proxy/site.ts';
import { Folder, type FoundFile, filePathOf } from './folder.ts';
import { haveSameContent } from './same-content.ts';

export class StaticSite implements Site {
  readonly #strangers: Folder;
  readonly #members: Folder;

  constructor(files: string, memberFiles: string) {
    this.#strangers = new Folder(files);
    this.#members = new Folder(memberFiles);
    if (this.#strangers.contains(this.#members) || this.#members.contains(this.#strangers)) {
      throw new Error(
        `Of the folders ${files} and ${memberFiles}, one contains the other. Build the site into ` +
          'two separate folders, or strangers could read what is paid for.',
      );
    }
  }

  /** Whether anyone could be served a file of this folder. */
  serves(folder: string): boolean {
    return [this.#strangers, this.#members].some((own) => own.contains(new Folder(folder)));
  }

  /**
   * Who may ask for a path. With `teaser`, anyone may, but subscribers get a different file. A path
   * that the subscribers' build lacks is for `everyone`, even if no file exists.
   */
  async audienceOf(target: string): Promise<Audience> {
    const path = filePathOf(target);
    const paid = path && this.#members.find(path);
    if (!paid) return 'everyone';
    const free = this.#strangers.find(path);
    if (!free) return 'subscribers';
    return (await haveSameContent(paid, free)) ? 'everyone' : 'teaser';
  }

  async send(
    request: IncomingMessage,
    response: ServerResponse,
    visitor: Visitor | undefined,
  ): Promise<void> {
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      response.writeHead(405, { allow: 'GET, HEAD' }).end();
      return;
    }
    const target = request.url as string;
    const path = filePathOf(target);
    const [free, paid] = path ? [this.#strangers.find(path), this.#members.find(path)] : [];
    // Only an admitted subscriber gets a paid file, even if a rebuild has outdated `audienceOf`.
    const file = (visitor && paid) || free;
    response.setHeader('x-content-type-options', 'nosniff');
    if (!file) return this.#sendNotFound(response);
    if (file.needsSlash) {
      // Two slashes at the start would name another host.
      const location = target.replace(/^\/+([^?]*)/, '/$1/');
      response.writeHead(301, { location }).end();
      return;
    }
    const buildsDiffer = free && paid && !(await haveSameContent(paid, free));
    return sendFile(request, response, file, !buildsDiffer);
  }

  async close(): Promise<void> {}

  async #sendNotFound(response: ServerResponse): Promise<void> {
    const page = this.#strangers.find('/404.html');
    const type = page ? 'text/html' : 'text/plain';
    response.writeHead(404, {
      'content-type': `${type}; charset=utf-8`,
      'cache-control': 'no-cache',
    });
    if (page) await stream(createReadStream(page.path), response);
    else response.end('There is nothing at this address.\n');
  }
}

/**
 * Pass `lastModified: false` for a file that differs between the builds. Both versions are often
 * made in the same second, so a browser could resume the download of one with bytes of the other.
 */
async function sendFile(
  request: IncomingMessage,
  response: ServerResponse,
  { path }: FoundFile,
  lastModified: boolean,
): Promise<void> {
  const options = { root: dirname(path), lastModified, dotfiles: 'allow' } as const;
  const reply = await send(request, `/${encodeURIComponent(basename(path))}`, options);
  response.writeHead(reply.statusCode, reply.headers);
  await stream(reply.stream, response);
}

/** A reader who leaves, or whose session lapses, ends the stream early. That is no fault. */
function stream(body: NodeJS.ReadableStream, response: ServerResponse): Promise<void> {
  return pipeline(body, response).catch((error: NodeJS.ErrnoException) => {
    if (error.syscall === 'open' || error.syscall === 'read') throw error;
  });
}
