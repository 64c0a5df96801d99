import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { run } from './support/processes.js';
import { REPOSITORY, tool } from './support/programs.js';
import { tarball } from './support/project.js';

test('publint finds nothing to warn of', async () => {
  const output = await run(tool('publint'), [
    'run',
    await tarball(),
    '--strict',
    '--level=warning',
  ]);
  assert.match(output, /All good/);
});

test('the types are right under every module resolution', async () => {
  // The schema is read by editors and validators, not through TypeScript's resolver.
  const options = ['--no-definitely-typed', '--exclude-entrypoints', 'policy.schema.json'];
  assert.match(await run(tool('attw'), [await tarball(), ...options]), /No problems found/);
});

test('the package brings no dependency with it', () => {
  const manifest = JSON.parse(readFileSync(join(REPOSITORY, 'package.json')));
  const kinds = Object.keys(manifest).filter((field) => /dependencies$/i.test(field));
  assert.deepEqual(kinds, ['devDependencies']);
});
