// Account paths are those where people give their name, such as checkout and sign-in. An anonymous
// session must never be used on them, or the name would be tied to what was read in that session.

import * as v from 'valibot';
import { ROUTES } from './http.ts';
import { originForm } from './paths/readings.ts';
import { type PathTable, prefixTable } from './paths/table.ts';

/** Members' own pages, which are account paths of every service. */
export const MEMBER_PATH = `${ROUTES.directory}/member`;

const tables = new WeakMap<readonly string[], PathTable<true>>();

/** The service's listed `paths`, and those that every service has. */
export const allAccountPaths = (paths: readonly string[]): string[] => [...paths, MEMBER_PATH];

/**
 * Whether `url`, or a request's target, is one of `paths` or below one: `/account` covers
 * `/Account/` and `/%61ccount/bills?page=2`, but not `/accounting`. `MEMBER_PATH` always counts,
 * and so does a path too ambiguous to check. `paths` is cached by identity, so never change it.
 */
export function isAccountPath(paths: readonly string[], url: string | URL): boolean {
  let table = tables.get(paths);
  if (!table) {
    table = prefixTable(allAccountPaths(paths));
    tables.set(paths, table);
  }
  return table.mayCover(originForm(String(url)));
}

const AccountPath = v.pipe(
  v.string(),
  v.maxLength(200),
  v.regex(/^\/[^?#*\s]*$/, 'Expected a path such as /account, with no query or wildcard'),
  v.check(
    (path) => !isAccountPath([path], ROUTES.directory),
    "It would cover the whole site, or Anon-Pass's own routes",
  ),
);

export const AccountPaths = v.pipe(v.array(AccountPath), v.maxLength(32));
