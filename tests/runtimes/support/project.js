// Throwaway projects that have the package only as a user would: installed from its tarball.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { run } from './processes.js';
import { REPOSITORY, SUITE } from './programs.js';

const directories = [];
process.on('exit', () => {
  for (const directory of directories) rmSync(directory, { recursive: true, force: true });
});

/** An empty directory that lasts as long as this process. */
export function temporaryDirectory(parent = tmpdir()) {
  mkdirSync(parent, { recursive: true });
  const directory = realpathSync(mkdtempSync(join(parent, 'retrywise-')));
  directories.push(directory);
  return directory;
}

async function pack() {
  const directory = temporaryDirectory();
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', directory];
  const [{ filename }] = JSON.parse(await run('npm', args, { cwd: REPOSITORY }));
  return join(directory, filename);
}

let packed;

export function tarball() {
  packed ??= pack();
  return packed;
}

/**
 * Copies `template` and installs the package into it. A project is outside the checkout unless it
 * `borrowsDependencies`: then it sits below this suite's `node_modules`, which has no retrywise.
 */
export async function createProject(template, { borrowsDependencies = false, from } = {}) {
  const cwd = temporaryDirectory(borrowsDependencies ? join(SUITE, 'scratch') : undefined);
  cpSync(template, cwd, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
  const manifest = join(cwd, 'package.json');
  if (!existsSync(manifest)) writeFileSync(manifest, '{ "private": true, "type": "module" }\n');
  const { spec, env } = from ?? { spec: await tarball() };
  await run('npm', ['install', '--no-audit', '--no-fund', spec], { cwd, env });
  return cwd;
}

/** One of `projects/`, with the probe beside it in both module formats. */
export async function createProbeProject(name, options) {
  const project = await createProject(join(SUITE, 'projects', name), options);
  const probe = { entryPoints: [join(SUITE, 'probe/probe.js')], bundle: true };
  buildSync({ ...probe, format: 'esm', outfile: join(project, 'probe.js') });
  buildSync({ ...probe, format: 'cjs', outfile: join(project, 'probe.cjs') });
  return project;
}
