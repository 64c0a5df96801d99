import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify, stripVTControlCharacters } from 'node:util';

/** What `npm test` and `node --test` export about this project must not reach another. */
const OUR_OWN = /^(npm_(config_(\w+_)?prefix|lifecycle_|package_)|NODE_TEST_|NODE_PATH$)/;

const NO_CALLS_HOME = {
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  WRANGLER_HIDE_BANNER: 'true',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_SEND_METRICS: 'false',
};

function environment(extra) {
  const inherited = Object.entries(process.env).filter(([name]) => !OUR_OWN.test(name));
  return { ...Object.fromEntries(inherited), ...NO_CALLS_HOME, ...extra };
}

/** Resolves with the program's output, or rejects with it. */
export async function run(program, args, { cwd, env } = {}) {
  try {
    const options = { cwd, env: environment(env), maxBuffer: 2 ** 26, timeout: 30 * 60_000 };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Starts a server, and waits until it prints its loopback URL. */
export async function serve(program, args, { cwd, env } = {}) {
  const child = spawn(program, args, { cwd, env: environment(env) });
  const exited = once(child, 'exit');
  let output = '';
  const url = await new Promise((resolve, reject) => {
    function read(chunk) {
      output += chunk;
      const printed = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(stripVTControlCharacters(output));
      if (printed) resolve(printed[1]);
    }
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(`${program} ended before it listened:\n${output}`)), reject);
  });
  return {
    url,
    async [Symbol.asyncDispose]() {
      // A graceful stop would wait for a request that hangs.
      child.kill('SIGKILL');
      await exited;
    },
  };
}
