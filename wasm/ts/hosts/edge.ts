// Workers and edge functions may not compile wasm themselves, so they import it as a module.
import compiled from '../generated/core.wasm';
import type { Host } from './host.js';

export const host: Host = {
  module: () => compiled as WebAssembly.Module,
  builtin: () => undefined,
  hashesFrom: Infinity,
};
