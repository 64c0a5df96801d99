// What users stored under any released format must open in every later release. Never edit a
// fixture: add a folder for the new version.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import {
  createClient,
  createSender,
  createSigner,
  definePolicy,
  defineSchedule,
  weav,
  zay,
} from 'retrywise';
import { steppingClock } from './support/clock.js';

const stored = (name) =>
  JSON.parse(readFileSync(new URL(`fixtures/v1/${name}.json`, import.meta.url)));
const savedAtMs = 1_800_000_000_000;

test('a version 1 policy with every field opens whole', () => {
  const policy = definePolicy(stored('policy'));
  assert.deepEqual(policy.document, stored('policy'));
  const busy = {
    status: 409,
    headers: { 'x-busy': 'yes' },
    body: { errors: [{ code: 7, text: 'Still busy' }] },
  };
  const { action, delayMs, validForMs } = policy.decide(busy, {
    number: 1,
    path: '/v1/refunds/1',
    elapsedMs: 0,
    random: 0,
  });
  assert.deepEqual([action, delayMs, validForMs], ['wait', 3000, 118_000]);
  assert.equal(defineSchedule(stored('policy').webhooks).schedule().length, 3);
});

test('version 1 operation states resume', async () => {
  const expected = {
    sending: [weav, 'applied', ['key-1']],
    waiting: [weav, 'not_applied', []],
    unreplayed: [zay, 'unknown', []],
    running: [zay, 'applied', ['key-1']],
    undated: [zay, 'unknown', []],
    documented: [zay, 'applied', ['key-1']],
    done: [weav, 'applied', []],
    fix: [weav, 'not_applied', []],
    stop: [weav, 'unknown', []],
  };
  for (const [name, [policy, outcome, keys]] of Object.entries(expected)) {
    const sent = [];
    const fetch = async (_, { headers }) => {
      sent.push(headers['idempotency-key']);
      return new Response(null, { status: 201 });
    };
    const client = createClient({ policy, fetch, clock: steppingClock(savedAtMs), check: false });
    const method = name === 'documented' ? 'PATCH' : 'POST';
    const result = await client.send('https://example.com/payments', {
      method,
      body: '{}',
      resume: stored('operations')[name],
    });
    assert.deepEqual([result.outcome, sent], [outcome, keys], name);
  }
});

test('a version 1 delivery carries on', async () => {
  const signer = createSigner({ scheme: 'github', secrets: ['secret'] });
  const fetch = async () => new Response('');
  const sender = createSender({
    schedule: weav.webhooks,
    signer,
    fetch,
    clock: steppingClock(savedAtMs),
  });
  const { state } = await sender.deliver({
    url: 'https://example.com/',
    id: 'evt_1',
    body: '{}',
    state: stored('delivery'),
  });
  assert.deepEqual([state.attempts, state.status], [4, 'delivered']);
});

test('a version 1 breaker stays open', async () => {
  const client = createClient({
    policy: weav,
    fetch: assert.fail,
    clock: steppingClock(savedAtMs),
    breaker: { state: stored('breaker') },
  });
  assert.equal((await client.send('https://example.com/')).decision.retryAfterMs, 30_000);
});
