import { AnonPassError } from '../../../common/src/errors.ts';
import type { Failure } from '../model.ts';

export class ExtensionError extends Error {
  constructor(readonly code: 'access_needed' | 'setup_needed') {
    super(code);
  }
}

export function toFailure(error: unknown): Failure {
  if (error instanceof ExtensionError) return { code: error.code };
  if (error instanceof AnonPassError) {
    const { code, message, origins } = error;
    return { code, message, ...(origins && { origins }) };
  }
  return { code: 'browser_error', message: error instanceof Error ? error.message : String(error) };
}
