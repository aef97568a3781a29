import type { SessionError } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Failure, OwnCode } from '../model.ts';

export class ExtensionError extends Error {
  constructor(readonly code: OwnCode) {
    super(code);
  }
}

/** Turns an error into plain data that can be stored or sent. Pages translate it into words. */
export function toFailure(error: unknown): Failure {
  if (error instanceof ExtensionError) return { code: error.code };
  if (error instanceof AnonPassError) {
    const { code, params, origins, stopped }: SessionError = error;
    return { code, params, origins, stopped };
  }
  const cause = error instanceof Error ? error.message : String(error);
  return { code: 'browser_error', params: { cause } };
}
