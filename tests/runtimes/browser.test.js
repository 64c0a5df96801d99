import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';
import { build, createServer, preview } from 'vite';
import { BROWSER, conforms } from './support/conformance.js';
import { programNamedBy } from './support/programs.js';
import { createProbeProject } from './support/project.js';

const root = await createProbeProject('vite');
const LOOPBACK = { host: '127.0.0.1', port: 0 };
const vite = { root, configFile: false, logLevel: 'error' };
await build(vite);

const browser = await chromium.launch({
  executablePath: programNamedBy('CHROMIUM'),
  args: ['--disable-gpu', '--disable-quic'],
});
after(() => browser.close());

/** Opens the page of a Vite server, and closes both when the test ends. */
async function open(t, server) {
  const page = await browser.newPage();
  t.after(() => page.close().finally(() => server.close()));
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(server.resolvedUrls.local[0], { timeout: 0 });
  return { errors, runProbe: (serverUrl) => page.evaluate((url) => probe(url), serverUrl) };
}

function previewUnder(policy) {
  const headers = { 'content-security-policy': policy };
  return preview({ ...vite, preview: { ...LOOPBACK, headers } });
}

test(`Chromium ${browser.version()}, Vite dev`, async (t) => {
  const server = await createServer({ ...vite, server: LOOPBACK });
  const { errors, runProbe } = await open(t, await server.listen());
  assert.deepEqual(errors, []);
  await conforms(t, BROWSER, runProbe);
});

test("a Vite build, under a CSP that allows 'wasm-unsafe-eval'", async (t) => {
  const server = await previewUnder("script-src 'self' 'wasm-unsafe-eval'");
  const { errors, runProbe } = await open(t, server);
  assert.deepEqual(errors, []);
  await conforms(t, BROWSER, runProbe);
});

test("a strict CSP's refusal names the directive", async (t) => {
  const { errors } = await open(t, await previewUnder("script-src 'self'"));
  assert.equal(errors.length, 1);
  assert.match(errors[0], /^retrywise .*'wasm-unsafe-eval' in script-src/);
});
