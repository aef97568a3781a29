// Loads the core in Node: the native addon where one was built for this platform, or else WASM.

import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { SignatureBindings, SuiteBindings } from './bindings.ts';
import { type Core, CoreError, type SuiteName } from './core.ts';
import { requireKnownAnswers } from './known-answers.ts';
import { oncePerName } from './once.ts';
import { wrapSignatures } from './signatures.ts';
import { wrapSuite } from './suite.ts';

type Addon = SuiteBindings & SignatureBindings & { hasIfma(): boolean };

const require = createRequire(import.meta.url);
export const ADDON = `#core/anonpass-${process.platform}-${process.arch}`;

function assemble(
  backend: Core['backend'],
  keyed: SuiteBindings & SignatureBindings,
  loadPublic: () => Promise<SuiteBindings>,
): Core {
  const suite = oncePerName(async (name: SuiteName) => {
    if (name !== 'keyed' && name !== 'public') throw new CoreError('invalid_argument');
    return wrapSuite(name, name === 'keyed' ? keyed : await loadPublic());
  });
  return { backend, suite, ...wrapSignatures(keyed) };
}

export async function instantiate<
  Glue extends { default(input: { module_or_path: BufferSource }): unknown },
>(name: SuiteName | 'card', glue: Glue): Promise<Glue> {
  await glue.default({ module_or_path: await readFile(require.resolve(`#core/${name}_bg.wasm`)) });
  return glue;
}

async function loadWasm(): Promise<Core> {
  const keyed = await instantiate('keyed', await import('#core/keyed.js'));
  return assemble('wasm', keyed, async () =>
    instantiate('public', await import('#core/public.js')),
  );
}

function loadNative(): Core {
  const plain: Addon = require(`${ADDON}.node`);
  const loadPublic = async (): Promise<Addon> => plain;
  // On another processor the variant would end the process, so the plain addon is asked first.
  if (plain.hasIfma()) {
    try {
      const variant: Addon = require(`${ADDON}-ifma.node`);
      requireKnownAnswers(wrapSuite('keyed', variant), wrapSignatures(variant));
      return assemble('native-ifma', variant, loadPublic);
    } catch (error) {
      warnUnlessAbsent(error);
    }
  }
  return assemble('native', plain, loadPublic);
}

/** An addon that was never built is normal. One that won't load costs speed, so people are told. */
function warnUnlessAbsent(error: unknown): void {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === 'MODULE_NOT_FOUND') return;
  process.emitWarning(`Anon-Pass is using a slower core, as an addon did not load: ${message}`);
}

const load: (backend: string) => Promise<Core> = oncePerName(async (backend: string) => {
  if (backend === 'wasm') return loadWasm();
  if (backend === 'native') return loadNative();
  if (backend !== '')
    throw new Error(`ANONPASS_CORE must be "wasm" or "native", not "${backend}".`);
  return load('native').catch((error: unknown) => {
    warnUnlessAbsent(error);
    return load('wasm');
  });
});

/**
 * Loads the native addon, or else WASM. If a backend is named, here or in `ANONPASS_CORE`, it fails
 * rather than fall back to the other.
 */
export function loadCore(options: { backend?: 'wasm' | 'native' } = {}): Promise<Core> {
  return load(options.backend ?? process.env.ANONPASS_CORE ?? '');
}
