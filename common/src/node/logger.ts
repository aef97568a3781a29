import { Console } from 'node:console';
import { pino } from 'pino';

/** The part of pino's interface that the servers use. Fastify's `app.log` and `console` both fit. */
export interface Logger {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** Writes JSON lines to stderr, at the level in `ANONPASS_LOG_LEVEL`. */
export function createLogger(): Logger {
  const level = process.env.ANONPASS_LOG_LEVEL || 'info';
  if (level !== 'silent' && !Object.hasOwn(pino.levels.values, level)) {
    throw new Error('ANONPASS_LOG_LEVEL must be info, warn, error or silent.');
  }
  // A console, unlike its stream, survives a write that fails, as on a full disk.
  const stderr = new Console(process.stderr);
  return pino({ name: 'anonpass', level }, { write: (line) => stderr.log(line.trimEnd()) });
}
