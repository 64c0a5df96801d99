// What `send` does about each kind of response.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { createClient, http, httpIdempotencyKey, OutcomeError, square, weav, zay } from 'retrywise';
import { steppingClock } from './support/clock.js';
import { closedUrl, drop, halfBody, listen, reply, serve, stall } from './support/server.js';

const post = { method: 'POST', body: '{"amount":1}' };
const quick = (policy, options) => createClient({ policy, clock: steppingClock(), ...options });
const keys = (server) => server.requests.map((request) => request.headers['idempotency-key']);
const absent = () => ({ found: false });

test('one key, the same bytes and a fresh signature after each wait', async (t) => {
  const server = await serve(
    t,
    drop,
    reply(500),
    reply(201, { id: 'p1' }, { 'idempotent-replayed': 'true' }),
  );
  const clock = steppingClock(0);
  const sign = async () => ({ 'X-Time': String(clock.now()), 'Idempotency-Key': 'not this' });
  const result = await createClient({ policy: weav, clock, sign }).send(server.url, post);

  assert.deepEqual(await result.unwrap().response.json(), { id: 'p1' });
  assert.equal(result.decision.replayed, true);
  assert.deepEqual(
    result.attempts.map((attempt) => attempt.status ?? attempt.error),
    ['connection', 500, 201],
  );
  assert.match(result.key, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  assert.deepEqual(keys(server), Array(3).fill(result.key));
  assert.deepEqual(
    server.requests.map(({ body }) => String(body)),
    Array(3).fill(post.body),
  );
  const [first, second] = clock.sleeps;
  assert.deepEqual(
    server.requests.map(({ headers }) => Number(headers['x-time'])),
    [0, first, first + second],
  );
});

test('every call has a key of its own', async () => {
  const client = createClient({
    policy: weav,
    fetch: async () => new Response(null, { status: 204 }),
  });
  const results = await Promise.all(
    Array.from({ length: 1000 }, () => client.send('http://127.0.0.1/', post)),
  );
  assert.equal(new Set(results.map(({ key }) => key)).size, 1000);
});

test('where the key goes', async (t) => {
  const server = await serve(t, reply(200));
  const sent = async (policy, options, path = '/') => {
    const { key } = await quick(policy).send(server.url + path, { ...post, ...options });
    return [key, keys(server).at(-1), String(server.requests.at(-1).body)];
  };
  const referenced = '{"external_reference_id":"ORD-1"}';
  assert.deepEqual(await sent(weav, { body: referenced }), ['ORD-1', undefined, referenced]);
  assert.deepEqual(await sent(weav, { key: 'mine' }), ['mine', 'mine', post.body]);
  assert.deepEqual(await sent(weav, { headers: { 'IDEMPOTENCY-KEY': 'own' } }), [
    'own',
    'own',
    post.body,
  ]);
  assert.deepEqual(await sent(weav, { method: 'GET', body: undefined, key: 'k' }), [
    undefined,
    undefined,
    '',
  ]);
  assert.deepEqual(await sent(http, {}), [undefined, undefined, post.body]);
  assert.deepEqual(await sent(httpIdempotencyKey, { key: 'a"b' }), ['a"b', '"a\\"b"', post.body]);
  for (const body of [
    '{"external_reference_id":""}',
    '{"a":{"external_reference_id":"x"}}',
    '{"external_reference_id":null}',
  ]) {
    const [key, header] = await sent(weav, { body });
    assert.ok(key && header === key, body);
  }
  const [key, , body] = await sent(square, { body: '{"amount":9007199254740993}' }, '/v2/payments');
  assert.equal(body, `{"amount":9007199254740993,"idempotency_key":"${key}"}`);
  assert.deepEqual(await sent(square, {}, '/v2/orders/search'), [undefined, undefined, post.body]);
});

test('each kind of body is serialised once, with its Content-Type', async (t) => {
  const form = new FormData();
  form.set('file', new Blob(['abc']));
  const bytes = Buffer.from('abc');
  const bodies = [
    [{ body: form }, /^multipart\/form-data; boundary=/, /abc/],
    [{ body: new URLSearchParams({ a: 'b c' }) }, /urlencoded/, /^a=b\+c$/],
    [{ body: new Blob(['abc'], { type: 'a/b' }) }, /^a\/b$/, /^abc$/],
    [{ body: new Blob(['abc']).stream() }, /^undefined$/, /^abc$/],
    [{ body: bytes }, /^undefined$/, /^abc$/],
    [undefined, /^text\/plain/, /^abc$/],
  ];
  for (const [options, type, content] of bodies) {
    const server = await serve(t, reply(500), reply(200));
    const input = options ? server.url : new Request(server.url, { method: 'POST', body: 'abc' });
    const sending = quick(weav).send(input, options && { method: 'POST', ...options });
    if (options?.body === bytes) bytes.fill(0);
    await sending;
    const [first, second] = server.requests;
    assert.deepEqual([second.body, second.headers], [first.body, first.headers]);
    assert.match(String(first.headers['content-type']), type);
    assert.match(String(first.body), content);
  }
});

test('only a failure to connect is unsent', async (t) => {
  const plain = await serve(t, drop);
  const hangsUp = await listen(
    t,
    createServer((socket) => socket.once('data', () => socket.end())),
  );
  const once = (url, options) => quick(weav, { maxAttempts: 1, ...options }).send(url, post);
  const cases = [
    [await once(await closedUrl()), 'unsent', 'not_applied'],
    [await once(plain.url.replace('http', 'https')), 'unsent', 'not_applied'],
    [await once(hangsUp.url.replace('http', 'https')), 'unsent', 'not_applied'],
    [await once(plain.url), 'connection', 'unknown'],
    [await once(plain.url, { fetch: () => Promise.reject('anything') }), 'connection', 'unknown'],
  ];
  for (const [result, error, outcome] of cases)
    assert.deepEqual([result.attempts[0].error, result.outcome], [error, outcome]);
  assert.equal(plain.requests.length, 1);
});

test('a reset on a pooled connection leaves doubt, and is one send', async (t) => {
  const server = await serve(t, reply(200), (response) => response.socket.resetAndDestroy());
  const client = quick(http);
  await client.send(server.url);
  const result = await client.send(server.url, post);
  assert.deepEqual(
    [result.outcome, result.decision.action, server.requests.length],
    ['unknown', 'check', 2],
  );
  assert.throws(
    () => result.unwrap(),
    (error) => error instanceof OutcomeError && error.result === result,
  );
});

test('a rejection after doubt stays unknown, and keeps its errors', async (t) => {
  const server = await serve(t, drop, reply(422, { code: 4220000, errors: { amount: ['low'] } }));
  const { outcome, decision, response } = await quick(weav).send(server.url, post);
  assert.deepEqual(
    [outcome, decision.action, decision.newKey, decision.errors],
    ['unknown', 'stop', false, { amount: ['low'] }],
  );
  assert.equal((await response.json()).code, 4220000);
});

test('timeouts cover a stalled server, a stalled body, and a fetch that ignores its signal', async (t) => {
  const server = await serve(t, stall, halfBody(409), reply(201));
  const result = await quick(weav, { timeoutMs: 700 }).send(server.url, post);
  assert.deepEqual(
    result.attempts.map(({ decision }) => decision.rule),
    ['no-response', 'conflict-unreadable', 'success'],
  );
  const deaf = await quick(weav, { timeoutMs: 5, fetch: () => new Promise(stall) }).send(
    server.url,
    post,
  );
  assert.deepEqual(
    [deaf.outcome, deaf.attempts.length, deaf.attempts[4].error],
    ['unknown', 5, 'timeout'],
  );
});

test('an endless error body is read only so far', async (t) => {
  const endless = (response) => {
    response.writeHead(503);
    const write = () => response.write('x'.repeat(16_384), (error) => error || setImmediate(write));
    write();
  };
  const server = await serve(t, endless, reply(201));
  assert.equal((await quick(weav).send(server.url, post)).outcome, 'applied');
});

test('a long final error body is kept whole', async (t) => {
  const body = { code: 4220000, padding: 'x'.repeat(1_000_000) };
  const server = await serve(t, reply(422, body));
  const { decision, response } = await quick(weav).send(server.url, post);
  assert.equal(decision.code, 4220000);
  assert.deepEqual(await response.json(), body);
});

test('a 201 cut off is applied, and is resent for its body only under replay', async (t) => {
  const cut = halfBody(201, { cut: true });
  const replayed = await serve(t, cut, reply(201, { id: 'p1' }));
  assert.deepEqual(await (await quick(weav).send(replayed.url, post)).response.json(), {
    id: 'p1',
  });

  for (const [policy, then, sends] of [
    [http, reply(201), 1],
    [weav, reply(401), 2],
    // A resend could be queued until Zay has forgotten the key.
    [zay, reply(201), 1],
  ]) {
    const server = await serve(t, cut, then);
    const { outcome, decision, response } = await quick(policy, { check: absent }).send(
      server.url,
      post,
    );
    assert.deepEqual(
      [outcome, decision.action, response.status, server.requests.length],
      ['applied', 'done', 201, sends],
    );
    await assert.rejects(response.text(), /cut off/);
  }
});

test('a 2xx whose body cannot be read at all is still applied', async () => {
  const fetch = async () => {
    const response = new Response('{}', { status: 201 });
    await response.text();
    return response;
  };
  const { outcome, attempts } = await quick(http, { fetch }).send('http://127.0.0.1/', post);
  assert.deepEqual([outcome, attempts.length], ['applied', 1]);
});

test('a success over the size limit is applied and not resent', async (t) => {
  const server = await serve(t, reply(201, 'x'.repeat(500_000)));
  const { outcome, response } = await quick(weav, { maxResponseBytes: 1000 }).send(
    server.url,
    post,
  );
  assert.deepEqual([outcome, server.requests.length], ['applied', 1]);
  await assert.rejects(response.bytes(), /maxResponseBytes/);
});

test('keys and signatures never follow a redirect; a plain read does', async (t) => {
  const elsewhere = await serve(t, reply(200));
  for (const status of [302, 307]) {
    const server = await serve(t, reply(status, '', { location: elsewhere.url }));
    const write = await quick(weav).send(server.url, { ...post, redirect: 'follow' });
    assert.deepEqual(
      [write.outcome, write.decision.action, write.response.status],
      ['unknown', 'stop', status],
    );
    await quick(weav, { sign: () => ({ signature: 's' }) }).send(server.url);
    await quick(weav).send(server.url, { headers: { 'idempotency-key': 'k' } });
  }
  assert.equal(elsewhere.requests.length, 0);
  const server = await serve(t, reply(302, '', { location: elsewhere.url }));
  assert.equal((await quick(weav).send(server.url)).response.status, 200);
});

test('a real wait is never shorter than the server asked', async (t) => {
  const server = await serve(t, reply(429, '', { 'retry-after': '0.2' }), reply(201));
  await createClient({ policy: weav, backoff: { baseMs: 1, jitter: 'none' } }).send(
    server.url,
    post,
  );
  assert.ok(server.requests[1].at - server.requests[0].at >= 200);
});

test('a wait past maxWaitMs or the deadline stops, with what the server asked', async (t) => {
  for (const [options, cause] of [
    [{ maxWaitMs: 5000 }, 'wait-too-long'],
    [{ deadlineMs: 8000 }, 'deadline'],
  ]) {
    const server = await serve(t, reply(429, '', { 'retry-after': '9' }));
    const { decision, attempts } = await quick(weav).send(server.url, { ...post, ...options });
    assert.deepEqual(
      [decision.cause, decision.retryAfterMs, decision.outcome, attempts.length],
      [cause, 9000, 'not_applied', 1],
    );
  }
});

test('events tell the whole call, hold no secret, and cannot break it', async (t) => {
  const server = await serve(t, reply(500), reply(201));
  const events = [];
  const onEvent = (event) => {
    events.push(event);
    if (events.length % 2) throw new Error('a broken listener');
    return Promise.reject(new Error('another'));
  };
  const options = { ...post, headers: { authorization: 'SECRET' }, check: absent, onEvent };
  const result = await quick(zay, { sign: () => ({ signature: 'SECRET' }) }).send(
    `${server.url}/p?token=SECRET`,
    options,
  );
  assert.deepEqual(
    events.map(({ type }) => type),
    ['start', 'send', 'decision', 'wait', 'check', 'send', 'decision', 'end'],
  );
  assert.doesNotMatch(JSON.stringify([events, result.state, result.attempts]), /SECRET/);
});

test('a URL object that is changed between calls is read afresh', async (t) => {
  const server = await serve(t, reply(201), reply(201), reply(201));
  const [client, url] = [quick(weav), new URL('/first', server.url)];
  await client.send(url, post);
  url.pathname = '/second';
  await client.send(`${server.url}/first`, post);
  await client.send(url, post);
  assert.deepEqual(
    server.requests.map((request) => request.url),
    ['/first', '/first', '/second'],
  );
});

test('a listener that changes a decision does not change the result', async (t) => {
  const server = await serve(t, reply(201));
  const onEvent = ({ type, decision }) => {
    if (type === 'decision') decision.outcome = 'not_applied';
  };
  const { outcome, decision } = await quick(weav, { onEvent }).send(server.url, post);
  assert.deepEqual([outcome, decision.outcome], ['applied', 'applied']);
});

test('misuse rejects with the field, before any send', async (t) => {
  const server = await serve(t, reply(200));
  const used = new Request(server.url, post);
  await used.text();
  const cases = [
    ['not a url', post, 'url'],
    ['ftp://127.0.0.1/', post, 'url'],
    [server.url.replace('//', '//user:SECRET@'), post, 'url'],
    [used, undefined, 'body'],
    ...[
      [{ method: 'PO ST' }, 'method'],
      [{ method: 'GET' }, 'body'],
      [{ body: { amount: 1 } }, 'body'],
      [{ body: 'é'.repeat(60), maxRequestBytes: 100 }, 'body'],
      [{ body: new Blob(['x'.repeat(101)]), maxRequestBytes: 100 }, 'body'],
      [{ body: new ReadableStream(), timeoutMs: 10 }, 'body'],
      [{ headers: { authorization: 'SECRET\r\nx: y' } }, 'headers'],
      [{ headers: { 'bad name': 'x' } }, 'headers'],
      [{ headers: { 'transfer-encoding': 'chunked' } }, 'headers'],
      [{ key: '' }, 'key'],
      [{ key: 'a\nb' }, 'key'],
      [{ key: 7 }, 'key'],
      [{ key: 'a', headers: { 'idempotency-key': 'b' } }, 'key'],
      [{ maxAttempts: 0 }, 'maxAttempts'],
      [{ timeoutMs: Number.NaN }, 'timeoutMs'],
      [{ maxWaitMs: -1 }, 'maxWaitMs'],
      [{ check: true }, 'check'],
      [{ signal: {} }, 'signal'],
      [{ idempotencyKey: 'a' }, 'options.idempotencyKey'],
      [{ cache: 'sometimes' }, 'options'],
    ].map(([options, field]) => [server.url, { ...post, ...options }, field]),
  ];
  for (const [input, options, field] of cases) {
    const named = (error) =>
      error instanceof TypeError &&
      error.message.startsWith(field) &&
      !error.message.includes('SECRET');
    await assert.rejects(quick(weav).send(input, options), named, field);
  }
  await assert.rejects(
    quick(zay).send(server.url, post),
    /`check`.*`repeatable: true`.*`check: false`/,
  );
  assert.equal(server.requests.length, 0);

  for (const options of [
    { policy: undefined },
    { timeoutMs: -1 },
    { backoff: { baseMs: Number.NaN } },
    { budget: { ratio: -1 } },
    { retries: 3 },
  ]) {
    assert.throws(() => createClient({ policy: weav, ...options }), TypeError);
  }
});
