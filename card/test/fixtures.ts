import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { CardIssuer, concessionAttributes } from '../src/index.ts';

export const fresh = () => randomBytes(32);
export const hex = (bytes) => Buffer.from(bytes).toString('hex');

export const NOW = new Date('2030-06-15T12:00:00Z');
export const STUDENT = { fareClass: 'student', zone: '2', validUntil: '2030-06' };

export function metro() {
  return CardIssuer.create({ service: 'Metro', attributes: concessionAttributes(NOW) });
}

/** Attributes of 300 values each, so that positions need both their bytes. */
export function termsOf(count, neverDisclosed = []) {
  const values = Array.from({ length: 300 }, (_, i) => `é${i}`);
  const attributes = Array.from({ length: count }, (_, i) => ({
    name: `a${i}`,
    values,
    disclosable: !neverDisclosed.includes(i),
  }));
  return { serviceId: new Uint8Array(32).fill(7), attributes };
}

export function credentialFrom(core, terms, key, positions) {
  return core.obtain(terms, key.publicKey, key.issue(positions, fresh()), positions);
}

export function withBytes(bytes, at, replacement) {
  const copy = Uint8Array.from(bytes);
  copy.set(replacement, at);
  return copy;
}

export function closedAfterTest(card) {
  onTestFinished(() => card.close());
  return card;
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'anonpass-card-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs the built command. */
export function anonpassCard(args, options) {
  const main = join(import.meta.dirname, '../../dist/cli/src/bin.cjs');
  return new Promise((resolve) => {
    execFile(process.execPath, [main, 'card', ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

export function commandIn(cwd) {
  const run = (line, env = process.env) =>
    anonpassCard([...line.split(' '), '--key', 'key.json'], { cwd, env });
  return {
    async succeeds(line, env) {
      const { status, stdout, stderr } = await run(line, env);
      expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
      return stdout;
    },
    async fails(line, words, env) {
      const stderr = expect.stringContaining(words);
      expect(await run(line, env)).toEqual({ status: 1, stdout: '', stderr });
    },
  };
}
