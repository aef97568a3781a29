import { pino } from 'pino';

/** The part of pino's interface that the servers use. Fastify's `app.log` and `console` both fit. */
export interface Logger {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

function dropLine(): void {}

/** Writes JSON lines to stderr, at the level in `ANONPASS_LOG_LEVEL`. */
export function createLogger(): Logger {
  const level = process.env.ANONPASS_LOG_LEVEL || 'info';
  if (level !== 'silent' && !Object.hasOwn(pino.levels.values, level)) {
    throw new Error('ANONPASS_LOG_LEVEL must be info, warn, error or silent.');
  }
  // A line that can't be written, as on a full disk, would otherwise end the process.
  process.stderr.off('error', dropLine).on('error', dropLine);
  return pino({ name: 'anonpass', level }, process.stderr);
}
