// Finds the programs under test. No install script has run, so none has been linked into place.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

export const SUITE = join(import.meta.dirname, '..');
export const REPOSITORY = join(SUITE, '../..');
export const TSC = join(REPOSITORY, 'node_modules/.bin/tsc');
const MODULES = join(SUITE, 'node_modules');

/** A tool that is a Node script. */
export const tool = (name) => join(MODULES, '.bin', name);

/** npm installs only this platform's package of each scope. */
function platformBinary(scope, path) {
  const candidates = readdirSync(join(MODULES, scope)).map((name) =>
    join(MODULES, scope, name, path),
  );
  const found = candidates.sort().find(existsSync);
  if (!found) throw new Error(`no ${scope} package has ${path} for this platform`);
  return found;
}

export const bun = () => platformBinary('@oven', 'bin/bun');
export const deno = () => platformBinary('@deno', 'deno');

export function programNamedBy(variable) {
  if (process.env[variable]) return process.env[variable];
  throw new Error(`set ${variable} to the program's path, or run \`cargo xtask test runtimes\``);
}
