// The simulator's wasm, made on first use, and the way into and out of it.
import { host } from '#host';
import { fields } from '../../wasm/ts/arguments.js';
import { DocumentError, type Problem } from '../../wasm/ts/errors.js';
import { instantiate } from '../../wasm/ts/hosts/instantiate.js';
import type * as Exports from './generated/core.js';
import * as glue from './generated/core_bg.js';

type Thrown =
  { type: 'misuse' | 'range'; message: string } | { type: 'policy' | 'model'; problems: Problem[] };

let started = false;

function toError(text: string): Error {
  const thrown: Thrown = JSON.parse(text, (_, value) => value ?? undefined);
  if ('problems' in thrown) return new DocumentError(thrown.type, thrown.problems);
  return thrown.type === 'range' ? new RangeError(thrown.message) : new TypeError(thrown.message);
}

export function call<Result>(work: (engine: typeof Exports) => Result): Result {
  if (!started) instantiate(host.module(), glue);
  started = true;
  try {
    return work(glue as unknown as typeof Exports);
  } catch (thrown) {
    throw typeof thrown === 'string' ? toError(thrown) : thrown;
  }
}

/** Keeps what JSON would drop or write as null, which would pass for a setting left out. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, part) => {
    if (typeof part === 'function') return 'a function';
    return typeof part === 'number' && !Number.isFinite(part) ? String(part) : part;
  });
}

export function checkOptions(options: object, known: readonly string[]): void {
  fields(options, new Set(known), 'options');
}
