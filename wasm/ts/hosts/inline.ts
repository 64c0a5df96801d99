// Node, Bun, Deno, browsers and bundlers: the wasm travels inside the script.
import encoded from '../generated/core.wasm';
import { compileInline } from './compile.js';
import type { Host } from './host.js';

export const host: Host = {
  module: () => compileInline(encoded as string),
  builtin: (name) => globalThis.process?.getBuiltinModule?.(name),
  hashesFrom: 768,
  outdated: globalThis.process?.release?.name === 'node' && !globalThis.process.getBuiltinModule,
};
