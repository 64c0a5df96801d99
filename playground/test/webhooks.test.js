import assert from 'node:assert/strict';
import { test } from 'node:test';
import { field, openView, replaceDocument, visit } from './support/site.js';

const answerOf = (page) => page.getByRole('status').innerText();

test('an outage is answered from Weav’s schedule', async (t) => {
  const page = await visit(t, '#webhooks');
  // 2 + 10 + 10 minutes and 1 + 2 + 6 hours, and up to a tenth more.
  assert.match(await answerOf(page), /9 h 22 min to 10 h 18 min.*Attempt 7/s);

  const answers = [
    ['0', /at once/],
    ['3.5', /3 h 30 min to 10 h 18 min.*attempt 6 may.*attempt 7 is sure/s],
    ['180', /may never arrive/],
    ['200', /It never arrives/],
  ];
  for (const [hours, answer] of answers) {
    await field(page, 'Hours down').fill(hours);
    assert.match(await answerOf(page), answer);
  }
});

test('the plot has a jitter band for each attempt', async (t) => {
  const page = await visit(t, '#webhooks');
  await field(page, 'All 18 attempts').check();
  const bands = await page.locator('.chart line > title').allTextContents();
  assert.deepEqual([bands.length, bands[1]], [18, '2 min to 2 min 12 s']);
});

test('an edited policy brings its own schedule', async (t) => {
  const page = await visit(t, '#edit');
  await replaceDocument(
    page,
    '{"extends": "zay", "webhooks": {"waitsMs": [28800000], "spread": 0.5}}',
  );
  await openView(page, 'Webhooks');
  assert.match(await answerOf(page), /8 h to 12 h/);
});
