// Aborts, and what a call leaves behind.
import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { test } from 'node:test';
import { createClient, weav, zay } from 'retrywise';
import { runModule } from './support/child.js';
import { halfBody, reply, serve, stall } from './support/server.js';

const post = { method: 'POST', body: '{}' };

test('an abort before the call sends nothing', async (t) => {
  const server = await serve(t, reply(201));
  for (const body of ['{}', new ReadableStream()]) {
    const result = await createClient({ policy: weav }).send(server.url, {
      ...post,
      body,
      signal: AbortSignal.abort('why'),
    });
    assert.deepEqual(
      [result.outcome, result.decision.cause, result.error],
      ['not_applied', 'aborted', 'why'],
    );
  }
  assert.equal(server.requests.length, 0);
});

test('an abort during a send leaves doubt, with no look-up', async (t) => {
  const controller = new AbortController();
  const server = await serve(t, () => controller.abort());
  const check = t.mock.fn();
  const result = await createClient({ policy: zay, check }).send(server.url, {
    ...post,
    signal: controller.signal,
  });
  assert.deepEqual(
    [result.outcome, result.decision.cause, result.attempts.length, check.mock.callCount()],
    ['unknown', 'aborted', 1, 0],
  );
});

test('an abort ends a wait or a hung hook at once', async (t) => {
  for (const hangs of ['wait', 'check', 'sign']) {
    const server = await serve(
      t,
      reply(500, '', { 'retry-after': hangs === 'wait' ? '3600' : '0' }),
    );
    const controller = new AbortController();
    const hang = () => new Promise(() => setTimeout(() => controller.abort(), 5));
    const options = {
      wait: { check: stall, onEvent: ({ type }) => type === 'wait' && hang() },
      check: { check: hang },
      sign: { check: () => ({ found: false }), sign: () => (server.requests.length ? hang() : {}) },
    }[hangs];
    const client = createClient({
      policy: zay,
      backoff: { baseMs: 1 },
      maxWaitMs: Infinity,
      timeoutMs: Infinity,
    });
    const result = await client.send(server.url, {
      ...post,
      ...options,
      signal: controller.signal,
    });
    assert.deepEqual(
      [result.outcome, result.decision.cause, server.requests.length],
      ['unknown', 'aborted', 1],
      hangs,
    );
  }
});

test('an abort after a 2xx has begun is still applied', async (t) => {
  const server = await serve(t, halfBody(201));
  const controller = new AbortController();
  const abortOnHeaders = (...args) =>
    fetch(...args).finally(() => setTimeout(() => controller.abort(), 10));
  const result = await createClient({ policy: weav, fetch: abortOnHeaders }).send(server.url, {
    ...post,
    signal: controller.signal,
  });
  assert.deepEqual([result.outcome, server.requests.length], ['applied', 1]);
});

test('thousands of calls on one signal share a listener, and leave none', async () => {
  const { signal } = new AbortController();
  let most = 0;
  let sends = 0;
  const fetch = async () => {
    most = Math.max(most, getEventListeners(signal, 'abort').length);
    return new Response('{}', { status: sends++ % 10 ? 200 : 500 });
  };
  const client = createClient({ policy: weav, fetch, backoff: { baseMs: 1 } });
  await Promise.all(
    Array.from({ length: 3000 }, (_, call) =>
      client[call % 2 ? 'send' : 'fetch']('http://127.0.0.1/', { ...post, signal }).catch(stall),
    ),
  );
  assert.deepEqual([most, getEventListeners(signal, 'abort').length], [1, 0]);
});

test('no timer outlives a call', async () => {
  const timers = await runModule(`
    import { createClient, weav } from 'retrywise';
    const controller = new AbortController();
    const fetch = async () => new Response('', { status: 429, headers: { 'retry-after': '50' } });
    const onEvent = ({ type }) => type === 'wait' && setImmediate(() => controller.abort());
    await createClient({ policy: weav, fetch, onEvent }).send('http://127.0.0.1/', { signal: controller.signal });
    console.log(process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length);`);
  assert.equal(timers, '0');
});
