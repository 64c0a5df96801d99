import { test } from 'node:test';
import { conforms, NODE_LIKE } from './support/conformance.js';
import { bun } from './support/programs.js';
import { createProbeProject } from './support/project.js';
import { script } from './support/runners.js';

const BUN = { ...NODE_LIKE, provesUnsent: false, resends: ['PUT', 'DELETE'] };

test('Bun', async (t) => {
  const cwd = await createProbeProject('script');
  await conforms(t, BUN, script(bun(), ['--no-install', 'main.js'], { cwd }));
});
