// The server's files, readable by their owner alone.

import { randomUUID } from 'node:crypto';
import { accessSync, closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { link, open, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import writeFileAtomic from 'write-file-atomic';
import { describeIssue } from '../../common/src/schemas.ts';

function hasCode(error: unknown, code: string): boolean {
  return (error as NodeJS.ErrnoException).code === code;
}

export function parseJson(text: string, source: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may be a secret.
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    const line = position && ` at line ${text.slice(0, Number(position)).split('\n').length}`;
    throw new Error(
      `${source} is not valid JSON${line ?? ''}. Check its commas and quotes, and remove any comments.`,
    );
  }
}

/** Gives `undefined` when there is no such file. */
export async function readJson(path: string): Promise<unknown> {
  try {
    return parseJson(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)), path);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    if (hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) {
      throw new Error(`${path} must be saved as UTF-8.`);
    }
    throw error;
  }
}

export function expectShape<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
  source: string,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input);
  if (result.success) return result.output;
  throw new Error(`${source} is damaged or too new, at ${describeIssue(result.issues)}`);
}

/** Creates the file atomically. Unlike a rename, the hard link fails if `path` exists. */
export async function createJson(path: string, value: unknown): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, jsonText(value), { mode: 0o600, flush: true });
    await link(draft, path);
  } catch (error) {
    throw hasCode(error, 'EEXIST') ? alreadyExists(path) : error;
  } finally {
    await rm(draft, { force: true });
  }
  await syncFolder(dirname(path));
}

/** A reader sees the old file or the new one, and a power cut leaves one of them. */
export async function replaceJson(path: string, value: unknown): Promise<void> {
  try {
    await writeFileAtomic(path, jsonText(value), { mode: 0o600 });
  } catch (error) {
    throw fileError(path, error as SystemError);
  }
  await syncFolder(dirname(path));
}

function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Makes a new or renamed file survive a power cut. Windows cannot sync a folder. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

export function alreadyExists(path: string): Error {
  return new Error(`${path} exists already, and was left as it is.`);
}

/** For a process that has no service's folder, and must remember something across a restart. */
export function stateFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'anonpass');
}

export function throwMissingFile(path: string): never {
  throw new Error(`There is no ${path}. Check the folder, or make one with anonpass init.`);
}

/**
 * Creates an empty file that only its owner can read. SQLite then gives its journal the same
 * permissions. An existing file must not be opened here, because closing any descriptor of a file
 * drops every lock that this process holds on it.
 */
export function createPrivately(file: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw fileError(file, error as SystemError);
  }
}

/** An error of the system or of SQLite. */
export interface SystemError {
  readonly message: string;
  readonly code?: string;
}

/** The disk is full or failing. The file itself may be intact, so a later try can succeed. */
export class DiskError extends Error {}

const DISK_FAULT = /^(?:SQLITE_FULL|SQLITE_IOERR|ENOSPC|EDQUOT|EFBIG)/;
const NO_ACCESS = /^(?:EACCES|EPERM|EROFS)$/;

/** Names the file and the cause. SQLite itself says only that it is "unable to open" one. */
export function fileError(file: string, cause: SystemError): Error {
  const text = `${file} cannot be used: ${cause.message}.`;
  const readOnly = [dirname(file), file, `${file}-wal`, `${file}-shm`].find(isReadOnly);
  if (readOnly) return new Error(`${text} ${readOnly} is read-only for this user.`, { cause });
  if (!DISK_FAULT.test(cause.code ?? '')) return new Error(text, { cause });
  return new DiskError(`${text} Its disk is full or failing.`, { cause });
}

function isReadOnly(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return NO_ACCESS.test((error as SystemError).code ?? '');
  }
}
