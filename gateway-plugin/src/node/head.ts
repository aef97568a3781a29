// Changes the headers of Node's response as its head is written, after the handler has had its say.

import { type OutgoingHttpHeader, type OutgoingHttpHeaders, ServerResponse } from 'node:http';
import {
  applyMarks,
  laterMarks,
  type Marks,
  PREFLIGHT_HEADERS,
  type ReplyHeaders,
} from '../gate/marks.ts';
import { HeaderList } from './header-list.ts';

type Given = OutgoingHttpHeaders | OutgoingHttpHeader[];
type WriteHead = (
  this: ServerResponse,
  status: number,
  reason?: string,
  headers?: Given,
) => ServerResponse;

const nodeWriteHead: unknown = ServerResponse.prototype.writeHead;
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

function writeMarkedHead(this: Marked, status: number, second?: string | Given, third?: Given) {
  const marker = this[markerOf] as Marker;
  const { marks, writeHeadBelow } = marker;
  const reason = typeof second === 'string' ? second : undefined;
  const given = listOf(typeof second === 'object' ? second : third);
  // A head that is given whole stays whole, as it would without a guard.
  if (writeHeadBelow === nodeWriteHead && this.getHeaderNames().length === 0) {
    applyMarks(given, marks);
    return writeHeadBelow.call(this, status, reason, given.flat);
  }
  setHeaders(this, given);
  applyMarks(marker, marks);
  // Middleware that wrapped `writeHead` before the guard did runs after it, and could undo it.
  this.setHeader = setHeaderAndMark;
  return reason ? writeHeadBelow.call(this, status, reason) : writeHeadBelow.call(this, status);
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
function listOf(given: Given | undefined): HeaderList {
  const list = new HeaderList();
  if (Array.isArray(given)) {
    const flat = Array.isArray(given[0]) ? given.flat() : given;
    for (let i = 0; i < flat.length; i += 2) list.append(`${flat[i]}`, flat[i + 1] as string);
  } else for (const name in given) list.append(name, given[name] as OutgoingHttpHeader);
  return list;
}

function setHeaders(response: ServerResponse, list: HeaderList): void {
  const done = new Set<string>();
  for (const [i, lowerName] of list.keys().entries()) {
    const [name, value] = list.flat.slice(2 * i, 2 * i + 2) as [string, string];
    if (done.has(lowerName)) response.appendHeader(name, value);
    else response.setHeader(name, value);
    done.add(lowerName);
  }
}

/** Ends the response at its head, which keeps only what answers a preflight. */
export function withholdContent(response: ServerResponse): void {
  const { writeHead, end } = response;
  let answered = false;
  const answer = (status: number, reason?: string | Given, given?: Given): ServerResponse => {
    if (answered) return response;
    answered = true;
    setHeaders(response, listOf(typeof reason === 'object' ? reason : given));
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
