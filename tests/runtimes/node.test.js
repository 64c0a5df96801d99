import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { conforms, NODE_LIKE } from './support/conformance.js';
import { run } from './support/processes.js';
import { programNamedBy, tool } from './support/programs.js';
import { createProbeProject, temporaryDirectory } from './support/project.js';
import { script } from './support/runners.js';

const cwd = await createProbeProject('script');

for (const node of [programNamedBy('NODE_20'), process.execPath]) {
  const version = (await run(node, ['--version'])).trim();

  test(`Node ${version}, ESM`, (t) => conforms(t, NODE_LIKE, script(node, ['main.js'], { cwd })));

  // Without the flag, `require` would load an ES module and hide a missing CommonJS build.
  const commonJs = ['--no-experimental-require-module', 'main.cjs'];
  test(`Node ${version}, CommonJS`, (t) => conforms(t, NODE_LIKE, script(node, commonJs, { cwd })));
}

for (const [format, file] of Object.entries({ esm: 'bundle.mjs', cjs: 'bundle.cjs' })) {
  test(`one minified esbuild bundle, ${format}, with nothing near it`, async (t) => {
    const alone = temporaryDirectory();
    const { warnings } = await build({
      absWorkingDir: cwd,
      entryPoints: ['main.js'],
      outfile: join(alone, file),
      bundle: true,
      minify: true,
      platform: 'node',
      format,
    });
    assert.deepEqual(warnings, []);
    await conforms(t, NODE_LIKE, script(process.execPath, [file], { cwd: alone }));
  });
}

test('a bundle has only the policies that it imports', async () => {
  const policiesIn = async (names) => {
    const stdin = { contents: `export { ${names} } from 'retrywise';`, resolveDir: cwd };
    const { outputFiles } = await build({ stdin, bundle: true, format: 'esm', write: false });
    return ['weav', 'adyen'].filter((name) => outputFiles[0].text.includes(`"name":"${name}"`));
  };
  assert.deepEqual(await policiesIn('createClient, weav'), ['weav']);
  assert.deepEqual(await policiesIn('definePolicy'), ['weav', 'adyen']);
});

test('Jest, with no configuration', async (t) => {
  const cwd = await createProbeProject('jest');
  await conforms(t, NODE_LIKE, async (SERVER_URL) => {
    await run(tool('jest'), ['--no-cache'], { cwd, env: { SERVER_URL } });
    return JSON.parse(readFileSync(join(cwd, 'report.json')));
  });
});
