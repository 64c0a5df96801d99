import assert from 'node:assert/strict';
import { test } from 'node:test';
import { commitsOf, field, press, region, visit } from './support/site.js';

const labelsOf = (page, name) => region(page, name).locator('svg text').allTextContents();

test('the plain loop pays twice where the policy looks first', async (t) => {
  const page = await visit(t, '#timeline');
  assert.deepEqual(await commitsOf(page), [1, 2]);
  assert.ok((await labelsOf(page, 'With retrywise')).includes('found'));
  assert.ok((await labelsOf(page, 'A plain retry loop')).includes('duplicate'));
});

test('faults can be changed, added, moved and removed', async (t) => {
  const page = await visit(t, '#timeline');
  await field(page, 'Seconds down').fill('1.5');
  assert.deepEqual(await commitsOf(page), [1, 1]);

  await press(page, 'Remove fault 2');
  await press(page, 'Add a fault');
  await field(page, 'Fault 2').selectOption('rejection');
  await press(page, 'Move fault 2 earlier');
  assert.equal(await field(page, 'Fault 1').inputValue(), 'rejection');
  assert.deepEqual(await commitsOf(page), [0, 0]);
});

test('a window of a day is clipped to the call', async (t) => {
  const page = await visit(t, '#timeline');
  await field(page, 'Provider').selectOption('weav');
  const labels = await labelsOf(page, 'With retrywise');
  assert.ok(labels.includes('24 h →') && labels.includes('10 s'), labels.join());
});

test('a provider with no model is not given one unasked', async (t) => {
  const page = await visit(t, '#timeline');
  await field(page, 'Provider').selectOption('adyen');
  await page.getByText('This provider has no model yet').waitFor();
  assert.deepEqual(await commitsOf(page), []);
  await press(page, 'Copy stripe');
  assert.deepEqual(await commitsOf(page), [1, 1]);
});
