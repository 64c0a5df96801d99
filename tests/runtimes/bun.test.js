import { test } from 'node:test';
import { conforms, NODE_LIKE } from './support/conformance.js';
import { bun } from './support/programs.js';
import { createProbeProject } from './support/project.js';
import { script } from './support/runners.js';

test('Bun', async (t) => {
  const cwd = await createProbeProject('script');
  await conforms(t, NODE_LIKE, script(bun(), ['--no-install', 'main.js'], { cwd }));
});
