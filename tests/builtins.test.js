// The built-ins' settings that neither a vector nor a scenario can see.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import * as retrywise from 'retrywise';
import { createClient, definePolicy } from 'retrywise';
import { memoryStore } from 'retrywise/stores';
import { reply, serve } from './support/server.js';

const POST = { method: 'POST', body: '{}' };
const POLICIES = new URL('../core/policies/', import.meta.url);

test("each of the core's policies is exported, and can be extended", () => {
  const files = readdirSync(POLICIES);
  assert.ok(files.length > 0);
  for (const file of files) {
    const { name, document } = definePolicy(readFileSync(new URL(file, POLICIES)));
    const exported = Object.values(retrywise).find((one) => one.name === name);
    assert.deepEqual(exported.document, document);
    assert.deepEqual(definePolicy({ extends: name }).document, document);
  }
});

test('a name that every object has is no built-in', () => {
  for (const name of ['constructor', '__proto__']) {
    assert.throws(() => definePolicy({ extends: name }), /extends names no built-in/);
  }
});

for (const [name, path, timeoutMs] of [
  ['square', '/v2/payments', 60_000],
  ['adyen', '/v71/payments', 30_000],
  ['adyen', '/sync', 150_000],
  ['adyen', '/v1/merchants/M/devices/D/sync', 150_000],
]) {
  test(`${name}: ${path} is given ${timeoutMs} ms`, async (t) => {
    const controller = new AbortController();
    const { url } = await serve(t, () => controller.abort());
    const timers = t.mock.method(globalThis, 'setTimeout');
    const client = createClient({ policy: definePolicy({ extends: name }) });
    await client.send(url + path, { ...POST, signal: controller.signal });
    assert.ok(timers.mock.calls.some(({ arguments: [, ms] }) => ms === timeoutMs));
  });
}

for (const [name, header] of Object.entries({
  stripe: 'request-id',
  adyen: 'pspreference',
  paypal: 'paypal-debug-id',
  gocardless: 'x-request-id',
  github: 'x-github-request-id',
  slack: 'x-slack-req-id',
  openai: 'x-request-id',
  anthropic: 'request-id',
})) {
  test(`${name}: a record keeps ${header}`, async (t) => {
    const { url } = await serve(t, reply(200, {}, { [header]: 'req_1' }));
    const client = createClient({ policy: definePolicy({ extends: name }), store: memoryStore() });
    await client.send(url, { ...POST, id: 'one' });
    const { attempts } = await client.operations.get('one');
    assert.equal(attempts[0].requestId, 'req_1');
  });
}
