// `client.run`, around functions of our own. Real SDKs are in run-sdks.test.js.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { createClient, github, http, square, weav, zay } from 'retrywise';
import { memoryStore } from 'retrywise/stores';
import { steppingClock } from './support/clock.js';
import { closedUrl, drop, reply, serve } from './support/server.js';

const reset = () => Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
const never = () => new Promise(() => {});
const connect = (policy, options) => createClient({ policy, clock: steppingClock(), ...options });

/** A function that takes each step once, and notes the key that each send was given. */
function scripted(...steps) {
  const keys = [];
  const work = async ({ key, signal }) => {
    const step = steps[keys.push(key) - 1];
    if (step instanceof Error) throw step;
    return typeof step === 'function' ? step(signal) : step;
  };
  return Object.assign(work, { keys });
}

test('a lost send is resent under one key, and the value is the result', async () => {
  const work = scripted(reset(), { id: 'p1' });
  const result = await connect(weav).run(work);
  assert.deepEqual(
    [result.outcome, result.value, result.error],
    ['applied', { id: 'p1' }, undefined],
  );
  assert.deepEqual(work.keys, [result.key, result.key]);
  assert.deepEqual(
    [result.attempts[0].error, result.attempts[0].errorCode],
    ['connection', 'ECONNRESET'],
  );
});

test('a function that never reads the key is not resent under it, then or on a resume', async () => {
  let sends = 0;
  const work = async () => {
    sends++;
    throw reset();
  };
  const { outcome, decision, state } = await connect(weav).run(work);
  assert.deepEqual([outcome, decision.action], ['unknown', 'check']);
  assert.match(decision.reason, /has no key/);
  assert.equal((await connect(weav).run(work, { resume: state })).outcome, 'unknown');
  assert.equal(sends, 1);
  // The caller's own key can reach the function by other means.
  await connect(weav).run(work, { key: 'order-1' });
  assert.equal(sends, 6);
});

test('a key that goes in the body is given too, and one that is there already is used', async () => {
  const work = scripted(1, 2);
  await connect(square).run(work, { path: '/v2/payments' });
  await connect(weav).run(work, { request: { external_reference_id: 'ORD-1' } });
  assert.match(work.keys[0], /^[\da-f-]{36}$/);
  assert.equal(work.keys[1], 'ORD-1');
});

test('an error that is not understood is never resent, and leaves only a write unknown', async () => {
  const faulty = { classify: () => assert.fail('a fault in classify') };
  const cases = [
    [new TypeError('x is undefined')],
    ['text'],
    [undefined],
    [reset(), faulty],
    [reset(), { classify: () => 503 }],
  ];
  for (const [thrown, options] of cases) {
    const work = ({ key }) => Promise.reject(key && thrown);
    const { outcome, decision, attempts, error } = await connect(weav).run(work, options);
    assert.deepEqual(
      [outcome, decision.cause, attempts.length, error],
      ['unknown', 'unrecognised', 1, thrown],
    );
  }
  const read = await connect(weav).run(scripted(new Error('no')), { method: 'GET' });
  assert.deepEqual([read.outcome, read.attempts.length], ['not_applied', 1]);
});

test("a request id is read in any letter case, and the result has the record's", async () => {
  const idsFor = async (headers) => {
    const client = connect(weav, {
      store: memoryStore(),
      classify: () => ({ status: 400, headers }),
    });
    const result = await client.run(scripted(new Error('refused')), { id: 'p1', request: {} });
    const record = await client.operations.get('p1');
    return [result.outcome, result.attempts[0].requestId, record.attempts[0].requestId];
  };
  for (const headers of [{ 'X-Request-Id': 'r1' }, [['Request-Id', 'r1']]]) {
    assert.deepEqual(await idsFor(headers), ['not_applied', 'r1', 'r1']);
  }
  for (const unusable of ['r'.repeat(256), {}]) {
    const found = await idsFor({ 'x-request-id': unusable });
    assert.deepEqual(found, ['not_applied', undefined, undefined]);
  }
});

test('headers that can be read only once give both the wait and the request id', async () => {
  const headers = new Map(Object.entries({ 'retry-after': '7', 'x-request-id': 'r1' })).entries();
  const client = connect(weav, { classify: () => ({ status: 429, headers }) });
  const { attempts } = await client.run(scripted(new Error('slow down'), 'paid'));
  assert.deepEqual([attempts[0].decision.action, attempts[0].requestId], ['wait', 'r1']);
  assert.ok(attempts[0].decision.delayMs >= 7000);
});

test('classify comes first, and may leave an error to its shape', async () => {
  const classify = ({ message }) =>
    message === 'busy' ? { status: 429, headers: { 'retry-after': 9 } } : undefined;
  const { attempts } = await connect(weav, { classify }).run(
    scripted(new Error('busy'), reset(), 1),
  );
  assert.deepEqual(
    attempts.map(({ decision }) => decision.action),
    ['wait', 'retry', 'done'],
  );
});

test('a response that is returned is read, and data that only looks like one is not', async (t) => {
  const server = await serve(t, drop, reply(409, { code: 4090001 }));
  const send = ({ key }) =>
    fetch(server.url, { method: 'POST', headers: { 'idempotency-key': key } });
  const { attempts, decision, value, error } = await connect(weav).run(send);
  assert.deepEqual(
    [attempts[0].error, decision.rule, value],
    ['connection', 'key-reused', undefined],
  );
  assert.deepEqual(await error.json(), { code: 4090001 });

  const url = await closedUrl();
  assert.equal((await connect(http).run(() => fetch(url))).outcome, 'not_applied');
  const delivery = { status: 429, headers: {}, url: 'https://shop.example', data: {} };
  assert.equal((await connect(http).run(() => delivery)).value, delivery);
});

test("another client's unknown outcome is not resent", async (t) => {
  const server = await serve(t, drop);
  const inner = createClient({ policy: http });
  const result = await connect(weav).run(({ key }) =>
    inner.fetch(server.url, { method: 'POST', body: key }),
  );
  assert.deepEqual([result.outcome, server.requests.length], ['unknown', 1]);
});

test('a function that heeds its signal is resent once it has settled', async () => {
  const clock = steppingClock();
  const heeds = (signal) => new Promise((_, reject) => signal.addEventListener('abort', reject));
  const check = () => ({ found: false });
  const result = await connect(zay, { clock, check }).run(scripted(heeds, 'paid'), {
    timeoutMs: 20,
  });
  assert.equal(result.value, 'paid');
  const [first, second] = result.attempts;
  assert.equal(first.error, 'timeout');
  assert.ok(second.startedAtMs - first.startedAtMs >= 360_000);
});

test('while a function has not stopped, no look-up permits a resend or says not applied', async () => {
  for (const options of [{}, { maxAttempts: 1, settleMs: 0 }]) {
    const work = scripted(never, 'paid twice');
    const client = connect(zay, { check: () => ({ found: false }) });
    const result = await client.run(work, { timeoutMs: 20, ...options });
    assert.deepEqual([result.outcome, result.final, work.keys.length], ['unknown', false, 1]);
  }
});

test('a function that succeeds after its time is up still gives the result', async () => {
  let finish;
  const work = scripted(
    () =>
      new Promise((resolve) => {
        finish = resolve;
      }),
  );
  const check = () => finish('late') ?? { found: false };
  const result = await connect(zay, { check }).run(work, { timeoutMs: 20 });
  assert.deepEqual([result.outcome, result.value, work.keys.length], ['applied', 'late', 1]);
});

test('an abort reaches the function, and leaves its write unknown', async () => {
  const controller = new AbortController();
  let given;
  const work = scripted((signal) => {
    given = signal;
    controller.abort('enough');
    return never();
  });
  const { outcome, decision, error } = await connect(weav).run(work, { signal: controller.signal });
  assert.deepEqual(
    [outcome, decision.cause, error, given.aborted],
    ['unknown', 'aborted', 'enough', true],
  );
});

test('an id runs once, whatever the order of its request, and refuses another', async () => {
  const store = memoryStore();
  const work = scripted({ id: 'r1' });
  const run = (request) => connect(weav, { store }).run(work, { id: 'refund-1', request });
  const results = await Promise.all([run({ a: 1, b: 2n }), run({ b: 2n, a: 1 })]);
  results.push(await run({ a: 1, b: 2n }));
  assert.deepEqual(
    results.map(({ value }) => value),
    Array(3).fill({ id: 'r1' }),
  );
  await assert.rejects(run({ a: 2 }), { code: 'id_conflict' });
  assert.equal(work.keys.length, 1);
});

test('calls in flight with one key share one run', async () => {
  const [client, work] = [connect(weav), scripted('paid')];
  const results = await Promise.all([1, 2].map(() => client.run(work, { key: 'order-1' })));
  assert.deepEqual([results.map(({ value }) => value), work.keys.length], [['paid', 'paid'], 1]);
});

test("a value is examined where the policy's rules look inside a 200", async () => {
  const failure = { data: null, errors: [{ type: 'FORBIDDEN', message: 'no' }] };
  const result = await connect(github).run(() => failure, { path: '/graphql' });
  assert.deepEqual(
    [result.outcome, result.value, result.error],
    ['not_applied', undefined, failure],
  );
});

test("printing a result does not print the SDK's error", async () => {
  const thrown = Object.assign(new Error('no'), {
    config: { headers: { authorization: 'sk_live' } },
  });
  const result = await connect(http).run(scripted(thrown));
  assert.equal(result.error, thrown);
  assert.doesNotMatch(inspect(result, { depth: 9 }) + JSON.stringify(result), /sk_live/);
});

test('a wrong argument is refused before the function runs', async () => {
  const client = connect(weav, { store: memoryStore() });
  const work = scripted();
  const mistakes = [
    ['request', { id: 'a' }],
    ['request', { request: { lines: new Map() } }],
    ['request', { request: 'x'.repeat(20), maxRequestBytes: 10 }],
    ['path', { path: 'payments' }],
    ['options.body', { body: '{}' }],
    ['options.sign', { sign: () => ({}) }],
    ['classify', { classify: 503 }],
  ];
  for (const [field, options] of mistakes)
    await assert.rejects(client.run(work, options), { field });
  await assert.rejects(client.run(Promise.resolve()), { field: 'work' });
  await assert.rejects(connect(zay).run(work), { code: 'check_required' });
  assert.deepEqual(work.keys, []);
});
