import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { test } from 'node:test';
import { field, press, region, visit } from './support/site.js';

const SECRET = 'a secret';
const hmac = (text) => createHmac('sha256', SECRET).update(text).digest('hex');
const textOf = (page, name) => region(page, name).innerText();

async function openScheme(t, scheme) {
  const page = await visit(t, '#signatures');
  await field(page, 'Scheme').selectOption(scheme);
  await field(page, 'Secret').fill(SECRET);
  await field(page, 'Signed at').fill('1700000000');
  await field(page, 'Raw body').fill('{"a":1}');
  return page;
}

test('the string shown is the one that is signed', async (t) => {
  const page = await openScheme(t, 'stripe');
  assert.equal(await textOf(page, 'Signed bytes'), '1700000000.{"a":1}');
  assert.equal(
    await textOf(page, 'Signature headers'),
    `stripe-signature: t=1700000000,v1=${hmac('1700000000.{"a":1}')}`,
  );
  assert.equal(await field(page, 'URL').count(), 0);
  await field(page, 'Scheme').selectOption('square');
  assert.equal(await field(page, 'URL').count(), 1);
});

test('a failed check says why', async (t) => {
  const page = await openScheme(t, 'stripe');
  await press(page, 'Verify this message');
  assert.match(await textOf(page, 'Verdict'), /genuine/);

  const changes = [
    ['Received at', '1700000900', /stale_timestamp.*900 s in the past/s],
    ['Raw body', '{ "a": 1 }', /signature_mismatch.*as compact JSON/s],
    ['Raw body', '{"a":2}', /signature_mismatch(?!.*secret is right)/s],
    ['Headers, as received', '', /missing_header.*stripe-signature/s],
  ];
  for (const [label, value, verdict] of changes) {
    await field(page, label).fill(value);
    assert.match(await textOf(page, 'Verdict'), verdict);
  }
});

test('a body with CRLF line breaks can be verified', async (t) => {
  const page = await openScheme(t, 'github');
  await field(page, 'Verify').check();
  await field(page, 'Headers, as received').fill(`> X-Hub-Signature-256: sha256=${hmac('a\r\nb')}`);
  await field(page, 'Raw body').fill('a\nb');
  assert.match(await textOf(page, 'Verdict'), /with CRLF line breaks/);
  await field(page, 'Line breaks in the body').selectOption('CRLF');
  assert.match(await textOf(page, 'Verdict'), /genuine/);
});

for (const [scheme, template, signed] of [
  ['zay', '{timestamp}.{path}.{body}', '1700000000./hooks.{"sent_at":1}'],
  ['weav', '{body}', '{"sent_at":1700000000}'],
]) {
  test(`${scheme} signs nothing until its guide’s gaps are filled`, async (t) => {
    const page = await openScheme(t, scheme);
    assert.match(await page.locator('.notice').innerText(), /template is missing/);
    assert.equal(await region(page, 'Signature headers').count(), 0);

    await field(page, 'Raw body').fill('{"sent_at":1}');
    await page.getByLabel('Template').fill(template);
    await field(page, 'Algorithm').selectOption('hmac-sha256');
    await field(page, 'Signature encoding').selectOption('hex');
    await field(page, 'Secret encoding').selectOption('text');
    await field(page, 'Timestamp unit').selectOption('seconds');
    assert.ok((await textOf(page, 'Signature headers')).includes(hmac(signed)));
    await press(page, 'Verify this message');
    assert.match(await textOf(page, 'Verdict'), /genuine/);
  });
}
