// A channel sends requests over connections that no other channel uses, so that a server can't link
// them. A credentialless frame in a new offscreen document has such connections, but an extension
// has only one offscreen document at a time. Channels therefore share the document only while they
// talk to different domains; otherwise it is replaced.
//
// Account channels, which name the subscriber, use the worker's own connections. If they too took
// turns, a server could stall one and see which anonymous session stalled with it.

import { fetchChannel } from '../../../../agent/src/index.ts';
import type { Channel, ChannelPurpose, ChannelRequest } from '../../../../agent/src/types.ts';
import { domainOf } from '../../domains.ts';
import { connectRelay, type FetchRelay } from '../../relay/client.ts';
import { createQueue } from '../tasks.ts';
import { routeThroughProxy } from './proxy.ts';

interface Offscreen {
  readonly relay: FetchRelay;
  /** Which channel has talked to each domain. */
  readonly channelByDomain: Map<string, Channel>;
  readonly pending: Set<Promise<unknown>>;
}

let offscreen: Offscreen | undefined;
const serially = /* @__PURE__ */ createQueue();

export async function closeOffscreen(): Promise<void> {
  const open = await chrome.runtime.getContexts({ contextTypes: ['OFFSCREEN_DOCUMENT'] });
  if (open.length > 0) await chrome.offscreen.closeDocument();
}

/** Lets the requests in flight finish, and then opens a new document, with new connections. */
async function replaceOffscreen(): Promise<Offscreen> {
  while (offscreen?.pending.size) await Promise.allSettled(offscreen.pending);
  offscreen = undefined;
  await closeOffscreen();
  const relay = await connectRelay((name) =>
    chrome.offscreen.createDocument({
      url: `offscreen.html#${name}`,
      reasons: ['IFRAME_SCRIPTING'],
      justification: 'Gives each anonymous session a connection of its own.',
    }),
  );
  return { relay, channelByDomain: new Map(), pending: new Set() };
}

/**
 * Starts the request, unless there is no document or another channel has used it for this domain.
 * The reply is wrapped in an object, so that the queue does not wait for it.
 */
function sendIfFree(channel: Channel, request: ChannelRequest) {
  const domain = domainOf(request.url);
  if (!offscreen?.relay.connected) return undefined;
  const { relay, channelByDomain, pending } = offscreen;
  if ((channelByDomain.get(domain) ?? channel) !== channel) return undefined;
  channelByDomain.set(domain, channel);
  const reply = relay.send(request).finally(() => pending.delete(reply));
  pending.add(reply);
  return { reply };
}

/** Replaces the document until this channel is the first to use it for the request's domain. */
async function sendWhenFree(channel: Channel, request: ChannelRequest) {
  for (;;) {
    const sent = sendIfFree(channel, request);
    if (sent) return sent;
    offscreen = await replaceOffscreen();
  }
}

export function openChannel({ kind }: ChannelPurpose): Channel {
  const direct = kind === 'account' ? fetchChannel(fetch.bind(globalThis)) : undefined;
  const channel: Channel = {
    async send(request) {
      await routeThroughProxy(request.url);
      if (direct) return direct.send(request);
      const sent =
        sendIfFree(channel, request) ?? (await serially(() => sendWhenFree(channel, request)));
      return sent.reply;
    },
    close: () => direct?.close(),
  };
  return channel;
}
