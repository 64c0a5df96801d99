import { host as edge } from './edge.js';
import type { Host } from './host.js';

export const host: Host = {
  ...edge,
  // With nodejs_compat there are other modules too, but its sockets cannot be told what to dial.
  builtin: (name) =>
    name === 'node:crypto' ? globalThis.process?.getBuiltinModule?.(name) : undefined,
  hashesFrom: 3072,
};
