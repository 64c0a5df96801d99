import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as retrywise from 'retrywise';
import { bodyFor, exampleFor } from '../src/decide/examples.ts';
import { readPaste } from '../src/decide/paste.ts';
import { PROVIDERS } from '../src/providers.ts';

test('every built-in policy is offered', () => {
  const exported = Object.entries(retrywise).flatMap(([name, value]) => (value.decide ? name : []));
  assert.deepEqual([...PROVIDERS.keys()].sort(), exported.sort());
});

for (const [name, { policy }] of PROVIDERS) {
  test(`each rule of ${name} has an example that reaches it`, () => {
    for (const rule of policy.document.rules) {
      const { text, ...request } = exampleFor(policy, rule) ?? assert.fail(`none for ${rule.id}`);
      assert.equal(
        policy.decide(readPaste(text).response, { number: 1, ...request }).rule,
        rule.id,
      );
    }
  });
}

test('a body path is only ever data', () => {
  const body = bodyFor([{ path: '__proto__.polluted', equals: [1] }]);
  assert.equal(body.replace(/\s/g, ''), '{"__proto__":{"polluted":1}}');
  assert.equal({}.polluted, undefined);
});
