// The build names each file by its content, and gives those that load it its hash.

export interface BuiltFile {
  readonly path: string;
  readonly integrity: string;
}

declare const BUILT_FILES: Record<'keyed' | 'public' | 'wallet', BuiltFile>;

export const FILES = BUILT_FILES;
