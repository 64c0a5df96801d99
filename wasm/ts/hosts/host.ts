/** What differs between runtimes. The bundle for each puts one in the place of `#host`. */
export interface Host {
  module(): WebAssembly.Module;
  /** One of Node's own modules, where there are any. */
  builtin(name: string): unknown;
  /** The size of body from which `node:crypto` repays the cost of calling it. */
  hashesFrom: number;
  /** It is a Node too old to hand over its modules. */
  outdated?: boolean;
}
