// Node, Bun, Deno, browsers and bundlers: the wasm travels inside the script.
import { compileInline } from '../../../wasm/ts/hosts/compile.js';
import encoded from '../generated/core.wasm';

export const host = { module: (): WebAssembly.Module => compileInline(encoded as string) };
