// Changes the headers of Node's response as its head is written, after the handler has had its say.

import type { OutgoingHttpHeader, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import {
  applyMarks,
  laterMarks,
  type Marks,
  PREFLIGHT_HEADERS,
  type ReplyHeaders,
} from '../gate/marks.ts';

type Given = OutgoingHttpHeaders | OutgoingHttpHeader[];
type WriteHead = (
  this: ServerResponse,
  status: number,
  reason?: string,
  list?: string[],
) => ServerResponse;

const markerOf = Symbol('marker');
type Marked = ServerResponse & { [markerOf]?: Marker };

export function markHead(response: Marked, marks: Marks): void {
  const marker = response[markerOf];
  if (marker) marker.marks = laterMarks(marker.marks, marks);
  else {
    response[markerOf] = new Marker(response, marks);
    response.writeHead = writeMarkedHead as ServerResponse['writeHead'];
  }
}

/** Writes a whole head as it stands but for the marks, which Node's `setHeader` would not do. */
export function writeList(
  response: Marked,
  status: number,
  reason: string,
  head: ReplyHeaders & { toList(): string[] },
): void {
  const marker = response[markerOf];
  if (marker && response.writeHead === writeMarkedHead) {
    applyMarks(head, marker.marks);
    marker.writeHeadBelow.call(response, status, reason, head.toList());
  } else response.writeHead(status, reason, head.toList());
}

class Marker implements ReplyHeaders {
  readonly writeHeadBelow: WriteHead;
  readonly setHeaderBelow: ServerResponse['setHeader'];

  constructor(
    private readonly response: ServerResponse,
    public marks: Marks,
  ) {
    this.writeHeadBelow = response.writeHead;
    this.setHeaderBelow = response.setHeader;
  }

  keys(): string[] {
    return this.response.getHeaderNames();
  }

  get(name: string): string | undefined {
    return this.response.getHeader(name)?.toString();
  }

  set(name: string, value: string): void {
    this.setHeaderBelow.call(this.response, name, value);
  }

  delete(name: string): void {
    this.response.removeHeader(name);
  }
}

function writeMarkedHead(this: Marked, status: number, reason?: string | Given, given?: Given) {
  const marker = this[markerOf] as Marker;
  setHeaders(this, typeof reason === 'object' ? reason : given);
  applyMarks(marker, marker.marks);
  // Middleware that wrapped `writeHead` before the guard did runs after it, and could undo it.
  this.setHeader = setHeaderAndMark;
  const { writeHeadBelow } = marker;
  return typeof reason === 'string'
    ? writeHeadBelow.call(this, status, reason)
    : writeHeadBelow.call(this, status);
}

function setHeaderAndMark<Response extends Marked>(
  this: Response,
  name: string,
  value: number | string | readonly string[],
): Response {
  const marker = this[markerOf] as Marker;
  marker.setHeaderBelow.call(this, name, value);
  applyMarks(marker, { ...marker.marks, teaser: false });
  return this;
}

/** Takes each of the forms that `writeHead` does: an object, a flat list or a list of pairs. */
function setHeaders(response: ServerResponse, headers: Given | undefined): void {
  if (!Array.isArray(headers)) {
    for (const name in headers) response.setHeader(name, headers[name] as OutgoingHttpHeader);
    return;
  }
  const list = (Array.isArray(headers[0]) ? headers.flat() : headers) as string[];
  for (let i = 0; i < list.length; i += 2) response.removeHeader(list[i] as string);
  for (let i = 0; i < list.length; i += 2) {
    response.appendHeader(list[i] as string, list[i + 1] as string);
  }
}

/** Ends the response at its head, which keeps only what answers a preflight. */
export function withholdContent(response: ServerResponse): void {
  const { writeHead, end } = response;
  let answered = false;
  const answer = (status: number, reason?: string | Given, given?: Given): ServerResponse => {
    if (answered) return response;
    answered = true;
    setHeaders(response, typeof reason === 'object' ? reason : given);
    for (const name of response.getHeaderNames()) {
      if (!PREFLIGHT_HEADERS.test(name)) response.removeHeader(name);
    }
    if (status !== 204) response.setHeader('content-length', 0);
    writeHead.call(response, status);
    return (end as () => ServerResponse).call(response);
  };
  const discard = (...args: unknown[]): ServerResponse => {
    const done = args.at(-1);
    if (typeof done === 'function') process.nextTick(done);
    return answer(response.statusCode);
  };
  Object.assign(response, {
    writeHead: answer,
    flushHeaders: discard,
    end: discard,
    // Backpressure, so that a file is not read for nothing.
    write: (...args: unknown[]) => !discard(...args),
  });
}
