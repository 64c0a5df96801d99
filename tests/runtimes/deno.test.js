import { test } from 'node:test';
import { conforms, NODE_LIKE } from './support/conformance.js';
import { deno } from './support/programs.js';
import { createProbeProject, temporaryDirectory } from './support/project.js';
import { script } from './support/runners.js';

const DENO = { ...NODE_LIKE, provesUnsent: false };

test('Deno, with only the network permission', async (t) => {
  const options = {
    cwd: await createProbeProject('script'),
    env: { DENO_DIR: temporaryDirectory() },
  };
  const args = ['run', '--no-prompt', '--allow-net=127.0.0.1,hooks.invalid', 'main.js'];
  await conforms(t, DENO, script(deno(), args, options));
});
