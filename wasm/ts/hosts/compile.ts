/** Compiles wasm that was inlined as base64. */
export function compileInline(base64: string): WebAssembly.Module {
  const bytes = globalThis.Buffer
    ? globalThis.Buffer.from(base64, 'base64')
    : Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  try {
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    const advice = "a Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src";
    throw new Error(`retrywise could not compile its WebAssembly; ${advice}`, { cause });
  }
}
