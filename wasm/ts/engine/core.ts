// The wasm instance, made on first use so that importing the package costs almost nothing.
import { host } from '#host';
import { fromCore } from '../errors.js';
import type * as Exports from '../generated/core.js';
import * as glue from '../generated/core_bg.js';
import { instantiate } from '../hosts/instantiate.js';

/** Call `start` first. Anything that holds a slot already has. */
export const core = glue as unknown as typeof Exports;

/** In bytes. */
export const limits = { examined: 0, body: 0, document: 0, recorded: 0 };

/** The result of a hot call, which reports an error by returning -1. */
export function checked(result: number, positions = false): number {
  if (result < 0) throw fromCore(core.last_error(), positions);
  return result;
}

let memory: WebAssembly.Memory | undefined;

export function start(): WebAssembly.Memory {
  if (memory) return memory;
  memory = instantiate(host.module(), glue);
  [limits.examined, limits.body, limits.document, limits.recorded] = JSON.parse(core.limits());
  return memory;
}
