// Runs a bundled Worker on the real workerd, where it can reach this machine and nothing else.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

interface Installed {
  /** The binary's path. */
  default: string;
  version: string;
  compatibilityDate: string;
}

export interface RunningWorker {
  url: string;
  version: string;
  stop(): Promise<void>;
}

export interface WorkerOptions {
  /** The folder with the entry script and any wasm that it imports. */
  directory: string;
  main: string;
  /** @default the newest that this workerd knows */
  compatibilityDate?: string;
  variables?: Record<string, string>;
}

function configuration(workerd: Installed, options: WorkerOptions): string {
  const { directory, main, compatibilityDate = workerd.compatibilityDate, variables } = options;
  const wasm = readdirSync(directory).filter((file) => file.endsWith('.wasm'));
  const modules = [
    `(name = "${main}", esModule = embed "${main}")`,
    ...wasm.map((file) => `(name = "${file}", wasm = embed "${file}")`),
  ];
  const bindings = Object.entries(variables ?? {}).map(
    ([name, value]) => `(name = "${name}", text = ${JSON.stringify(value)})`,
  );
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (
          modules = [${modules}], bindings = [${bindings}], compatibilityDate = "${compatibilityDate}"
        )),
        (name = "internet", network = (allow = ["local"])),
      ],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
    );`;
}

export async function startWorkerd(options: WorkerOptions): Promise<RunningWorker> {
  const workerd: Installed = createRequire(import.meta.url)('workerd');
  const file = join(options.directory, 'config.capnp');
  writeFileSync(file, configuration(workerd, options));
  const child = spawn(workerd.default, ['serve', file, '--control-fd=3'], {
    stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
  });
  const exited = once(child, 'exit');
  async function stop(): Promise<void> {
    // On SIGTERM it would wait for idle connections to close.
    child.kill('SIGKILL');
    await exited;
  }
  for await (const line of createInterface(child.stdio[3] as Readable)) {
    const { event, port } = JSON.parse(line);
    if (event === 'listen')
      return { url: `http://127.0.0.1:${port}`, version: workerd.version, stop };
  }
  throw new Error('workerd ended before it listened');
}
