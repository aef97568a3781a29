// Edits the headers of Node's response just as they are written, after the handler has set its own.

import { type OutgoingHttpHeader, type OutgoingHttpHeaders, ServerResponse } from 'node:http';
import {
  applyCookiePolicy,
  applyHeaderPolicy,
  type CookiePolicy,
  combinePolicies,
  PREFLIGHT_HEADERS,
  type ReplyHeaders,
  type ResponseHeaderPolicy,
} from '../../gate/site-response.ts';
import { HeaderList } from './header-list.ts';

type Given = OutgoingHttpHeaders | OutgoingHttpHeader[];
type WriteHead = (
  this: ServerResponse,
  status: number,
  reason?: string,
  headers?: Given,
) => ServerResponse;

const nodeWriteHead: unknown = ServerResponse.prototype.writeHead;
const editorOf = Symbol('editor');
type Edited = ServerResponse & { [editorOf]?: HeadEditor };

/** Installs the edits. It is called once for each guard that the request passes. */
export function editHead(
  response: Edited,
  policy: ResponseHeaderPolicy | undefined,
  cookiePolicy: CookiePolicy | undefined,
): void {
  let editor = response[editorOf];
  if (!editor) {
    editor = new HeadEditor(response, cookiePolicy);
    response[editorOf] = editor;
    response.writeHead = writeEditedHead as ServerResponse['writeHead'];
  }
  if (policy) editor.policy = combinePolicies(editor.policy, policy);
}

/** Like `writeHead`, but edits `head` in place where it can, which saves the proxy a copy of it. */
export function writeHeadList(
  response: Edited,
  status: number,
  reason: string,
  head: HeaderList,
): void {
  const editor = response[editorOf];
  if (editor && response.writeHead === writeEditedHead) editor.writeHead(status, reason, head);
  else response.writeHead(status, reason, head.flat);
}

class HeadEditor implements ReplyHeaders {
  readonly originalWriteHead: WriteHead;
  readonly originalSetHeader: ServerResponse['setHeader'];
  policy: ResponseHeaderPolicy | undefined;

  constructor(
    private readonly response: ServerResponse,
    private readonly cookiePolicy: CookiePolicy | undefined,
  ) {
    this.originalWriteHead = response.writeHead;
    this.originalSetHeader = response.setHeader;
  }

  writeHead(status: number, reason: string | undefined, given: HeaderList): ServerResponse {
    const { response, originalWriteHead } = this;
    // With no other headers to merge, the list goes to Node as it is, and so keeps its order.
    if (originalWriteHead === nodeWriteHead && response.getHeaderNames().length === 0) {
      this.edit(given);
      return originalWriteHead.call(response, status, reason, given.flat);
    }
    setHeaders(response, given);
    this.edit(this);
    this.policy &&= { ...this.policy, teaser: false };
    // Middleware that wrapped `writeHead` before the gate did runs after this, and may set more
    // headers. So the edits are applied again after each `setHeader`.
    response.setHeader = setHeaderAndEdit;
    return reason
      ? originalWriteHead.call(response, status, reason)
      : originalWriteHead.call(response, status);
  }

  edit(headers: ReplyHeaders): void {
    if (this.policy) applyHeaderPolicy(headers, this.policy);
    if (this.cookiePolicy) applyCookiePolicy(headers, this.cookiePolicy);
  }

  keys(): string[] {
    return this.response.getHeaderNames();
  }

  get(name: string): string | undefined {
    return this.response.getHeader(name)?.toString();
  }

  set(name: string, value: string): void {
    this.originalSetHeader.call(this.response, name, value);
  }

  append(name: string, value: string): void {
    const before = [this.response.getHeader(name) ?? []].flat().map(String);
    this.originalSetHeader.call(this.response, name, [...before, value]);
  }

  delete(name: string): void {
    this.response.removeHeader(name);
  }
}

function writeEditedHead(this: Edited, status: number, second?: string | Given, third?: Given) {
  const reason = typeof second === 'string' ? second : undefined;
  const given = listOf(typeof second === 'object' ? second : third);
  return (this[editorOf] as HeadEditor).writeHead(status, reason, given);
}

function setHeaderAndEdit<Response extends Edited>(
  this: Response,
  name: string,
  value: number | string | readonly string[],
): Response {
  const editor = this[editorOf] as HeadEditor;
  editor.originalSetHeader.call(this, name, value);
  editor.edit(editor);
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

/** Makes the response end after its headers, of which only the CORS ones are kept. */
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
    // Returning false signals backpressure, so that a piped file is not read for nothing.
    write: (...args: unknown[]) => !discard(...args),
  });
}
