/** Base64 or a compiled module, depending on the bundle. */
declare module '*.wasm' {
  const wasm: unknown;
  export default wasm;
}

/** The text of a file in `core/policies`. */
declare module '#policies/*' {
  const text: string;
  export default text;
}

/** wasm-bindgen's glue; its types are in `core.d.ts`. */
declare module '*/core_bg.js';
