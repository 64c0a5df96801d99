import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs an ES module in a new process that resolves packages from `tests/`, and gives its output. */
export async function runModule(source, env = {}) {
  const flags = ['--expose-gc', '--input-type=module', '--eval', source];
  const options = {
    cwd: new URL('..', import.meta.url),
    timeout: 120_000,
    env: { ...process.env, ...env },
  };
  const { stdout } = await promisify(execFile)(process.execPath, flags, options);
  return stdout.trim();
}
