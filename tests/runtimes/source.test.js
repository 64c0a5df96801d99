// Builds from a git URL and from crate archives. It starts cold, so it takes minutes.
import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { conforms, NODE_LIKE } from './support/conformance.js';
import { run } from './support/processes.js';
import { REPOSITORY } from './support/programs.js';
import { createProbeProject, temporaryDirectory } from './support/project.js';
import { script } from './support/runners.js';

/** A new repository holding the working tree, so that uncommitted changes are tested too. */
async function commitWorkingTree() {
  const cwd = temporaryDirectory();
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const file of (await run('git', list, { cwd: REPOSITORY })).split('\0')) {
    const source = join(REPOSITORY, file);
    if (file && existsSync(source)) cpSync(source, join(cwd, file), { verbatimSymlinks: true });
  }
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'];
  const git = (...args) =>
    run('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd });
  await git('init');
  await git('add', '--all');
  await git('commit', '--message', 'The working tree');
  return cwd;
}

const repository = await commitWorkingTree();
const url = pathToFileURL(repository).href;

// One new target directory: the builds share third-party crates, and nothing with the checkout.
const env = {
  CARGO_TARGET_DIR: temporaryDirectory(),
  CARGO_INCREMENTAL: '0',
  CARGO_PROFILE_DEV_DEBUG: 'false',
};
const cargo = (args, cwd = repository) => run('cargo', args, { cwd, env });

const { packages } = JSON.parse(await cargo(['metadata', '--no-deps', '--format-version=1']));
const crates = packages.filter(({ publish }) => publish?.length !== 0);

test('npm installs the package from a git URL', async (t) => {
  const cwd = await createProbeProject('script', { from: { spec: `git+${url}`, env } });
  await conforms(t, NODE_LIKE, script(process.execPath, ['main.js'], { cwd }));
});

test(`cargo packages ${crates.map(({ name }) => name).join(', ')}`, async () => {
  await cargo(['package', '--locked', ...crates.flatMap(({ name }) => ['--package', name])]);
  assert.notEqual(crates.length, 0);
  for (const { name, version } of crates) {
    assert.ok(existsSync(join(env.CARGO_TARGET_DIR, `package/${name}-${version}.crate`)), name);
  }
});

test('a git dependency on each of them compiles', async () => {
  const project = temporaryDirectory();
  const manifest = [
    '[package]\nname = "merchant"\nedition = "2024"\n\n[dependencies]',
    ...crates.map(({ name }) => `${name} = { git = "${url}" }`),
  ];
  const main = [
    ...crates.map(({ name }) => `use ${name.replaceAll('-', '_')} as _;`),
    'fn main() { print!("linked"); }',
  ];
  mkdirSync(join(project, 'src'));
  writeFileSync(join(project, 'Cargo.toml'), manifest.join('\n'));
  writeFileSync(join(project, 'src/main.rs'), main.join('\n'));
  // The workspace's versions, so that a release elsewhere cannot fail this test.
  cpSync(join(repository, 'Cargo.lock'), join(project, 'Cargo.lock'));
  assert.equal(await cargo(['run', '--quiet'], project), 'linked');
});
