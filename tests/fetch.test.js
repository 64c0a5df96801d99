import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient, weav, zay } from 'retrywise';
import { steppingClock } from './support/clock.js';
import { closedUrl, drop, halfBody, reply, serve } from './support/server.js';

const post = { method: 'POST', body: '{}' };
const dropIn = (options) =>
  createClient({ policy: weav, clock: steppingClock(), ...options }).fetch;

test("it retries, keeps the caller's key and returns the real response", async (t) => {
  const server = await serve(t, drop, reply(201, { id: 1 }));
  const response = await dropIn()(
    new Request(server.url, { ...post, headers: { 'Idempotency-Key': 'own' } }),
  );
  assert.deepEqual(
    [response.status, response.url, await response.json()],
    [201, `${server.url}/`, { id: 1 }],
  );
  assert.deepEqual(
    server.requests.map(({ headers }) => headers['idempotency-key']),
    ['own', 'own'],
  );
});

test('a refusal is a response, as with fetch', async (t) => {
  for (const [status, options] of [
    [422, post],
    [503, {}],
    [999, {}],
  ]) {
    const server = await serve(t, reply(status, { code: 1 }, { 'x-id': 'r1' }));
    const response = await dropIn()(server.url, options);
    assert.deepEqual(
      [response.status, response.ok, response.headers.get('x-id')],
      [status, false, 'r1'],
    );
    assert.deepEqual(
      [await response.clone().json(), await response.json()],
      [{ code: 1 }, { code: 1 }],
    );
  }
});

test('a write that ends unknown rejects with its result', async (t) => {
  const server = await serve(t, reply(500));
  await assert.rejects(
    dropIn()(server.url, post),
    ({ code, result }) => code === 'outcome_unknown' && result.attempts.length === 5,
  );
});

test('with no response at all it rejects, and an abort rejects with its reason', async () => {
  const url = await closedUrl();
  await assert.rejects(
    dropIn()(url, post),
    ({ code, cause }) => code === 'not_applied' && cause instanceof TypeError,
  );
  await assert.rejects(dropIn()(url, { signal: AbortSignal.abort() }), { name: 'AbortError' });
});

test("what the client's look-up finds becomes the response", async (t) => {
  const server = await serve(t, reply(500));
  for (const value of [{ id: 1 }, Response.json({ id: 1 })]) {
    const check = ({ method }) => ({ found: method === 'POST', value });
    assert.deepEqual(await (await dropIn({ policy: zay, check })(server.url, post)).json(), {
      id: 1,
    });
  }
});

test('a success streams, and a late abort reaches it', async (t) => {
  const server = await serve(t, halfBody(200));
  const controller = new AbortController();
  const reader = (await dropIn()(server.url, { signal: controller.signal })).body.getReader();
  assert.equal(Buffer.from((await reader.read()).value).toString(), '{"id":');
  for (let round = 0; round < 3; round++)
    await new Promise((resolve) => setTimeout(resolve, 5, globalThis.gc?.()));
  controller.abort();
  await assert.rejects(reader.read(), { name: 'AbortError' });
});

test('fetch is called as a plain function, with options that it alone knows', async () => {
  let seen;
  const fetch = async function (_, init) {
    seen = [this, init.credentials, init.redirect];
    return new Response('');
  };
  await dropIn({ fetch })('http://127.0.0.1/', { credentials: 'include', redirect: 'error' });
  assert.deepEqual(seen, [undefined, 'include', 'manual']);
  await dropIn({ fetch })(new Request('http://127.0.0.1/', { credentials: 'omit' }));
  assert.deepEqual(seen, [undefined, 'omit', 'follow']);
});
