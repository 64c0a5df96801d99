import assert from 'node:assert/strict';
import { test } from 'node:test';
import { conforms, EDGE, NODE_LIKE } from './support/conformance.js';
import { reply, startServer } from './support/loopback.js';
import { run, serve } from './support/processes.js';
import { tool } from './support/programs.js';
import { createProbeProject } from './support/project.js';
import { route } from './support/runners.js';

/** Next.js's own server lends Node's fetch to its edge sandbox, and with it Node's errors. */
const EDGE_SANDBOX = { ...EDGE, provesUnsent: true };

for (const bundler of ['turbopack', 'webpack']) {
  test(`Next.js, built with ${bundler}`, async (t) => {
    const cwd = await createProbeProject('next', { borrowsDependencies: true });
    await run(tool('next'), ['build', `--${bundler}`], { cwd });
    const start = ['start', '--hostname', '127.0.0.1', '--port', '0'];
    await using app = await serve(tool('next'), start, { cwd });

    await t.test('Node route', (t) => conforms(t, NODE_LIKE, route(`${app.url}/node`)));
    await t.test('edge route', (t) => conforms(t, EDGE_SANDBOX, route(`${app.url}/edge`)));

    await t.test('each retry of a GET reaches the server while a page renders', async () => {
      using server = await startServer({ 'GET /balance': [reply(503), reply(503), reply(200)] });
      const page = await fetch(`${app.url}/balance?server=${server.url}`);
      assert.match(await page.text(), /<output>503 503 200<\/output>/);
      assert.equal(server.received('GET /balance').length, 3);
    });
  });
}
