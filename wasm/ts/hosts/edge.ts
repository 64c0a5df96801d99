// Workers and edge functions may not compile wasm themselves, so they import it as a module.
import compiled from '../generated/core.wasm';
import { anySignal } from './any-signal.js';
import type { Host } from './host.js';

// Next.js's edge sandbox lacks it.
AbortSignal.any ??= anySignal;

export const host: Host = {
  module: () => compiled as WebAssembly.Module,
  builtin: () => undefined,
};
