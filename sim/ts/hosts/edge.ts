// Workers and edge functions may not compile wasm themselves, so they import it as a module.
import compiled from '../generated/core.wasm';

export const host = { module: (): WebAssembly.Module => compiled as WebAssembly.Module };
