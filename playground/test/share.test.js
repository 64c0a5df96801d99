import assert from 'node:assert/strict';
import { test } from 'node:test';
import { deflateSync, inflateSync } from 'node:zlib';
import { definePolicy } from 'retrywise';
import { readPaste } from '../src/decide/paste.ts';
import { shareablePath, shareableResponse } from '../src/share/redact.ts';
import {
  commitsOf,
  decisionOf,
  field,
  openView,
  press,
  replaceDocument,
  responseBox,
  visit,
} from './support/site.js';

const MINE = '{"extends": "zay", "maxAttempts": 2}';

const contentOf = (link) =>
  inflateSync(Buffer.from(link.split('/').at(-1), 'base64url')).toString();
const linkTo = (content) => `#edit/${deflateSync(content).toString('base64url')}`;

async function share(page) {
  await press(page, 'Share');
  const link = await field(page, 'Link').inputValue();
  await page.keyboard.press('Escape');
  return link;
}

test('a link carries the policy and scenario, and no secret', async (t) => {
  const page = await visit(t, '#signatures');
  await field(page, 'Secret').fill('hush-secret');
  await field(page, 'Raw body').fill('hush-message');
  await openView(page, 'Edit and prove');
  await replaceDocument(page, MINE);
  await openView(page, 'Timeline');
  await press(page, 'Slow provider');
  const commits = await commitsOf(page);
  await openView(page, 'Decide');
  await responseBox(page).fill(`$ curl -v -u hush:hush
> POST /hush?key=hush HTTP/2
> Authorization: Bearer hush
< HTTP/2 429
< set-cookie: hush
< x-unheard-of: hush
< retry-after: 7
<
{"ok": false, "detail": "hush", "client_secret": "hush"}`);

  const link = await share(page);
  assert.doesNotMatch(contentOf(link), /hush/);
  const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  assert.doesNotMatch(stored, /hush/);

  const colleague = await visit(t, link);
  assert.deepEqual(await decisionOf(colleague), await decisionOf(page));
  assert.match(await responseBox(colleague).inputValue(), /retry-after: 7/);
  await openView(colleague, 'Timeline');
  assert.equal(await field(colleague, 'Fault 1').inputValue(), 'slow-commit');
  assert.deepEqual(await commitsOf(colleague), commits);
  await openView(colleague, 'Edit and prove');
  assert.equal(await field(colleague, 'Policy document').innerText(), MINE);
});

test('no link, good or broken, costs an edit', async (t) => {
  const page = await visit(t, '#edit');
  const good = await share(page);
  await replaceDocument(page, MINE);
  const content = JSON.parse(contentOf(good));

  const broken = [
    [good.slice(0, -40), 'cut short'],
    [linkTo(JSON.stringify({ ...content, version: 2 })), 'Its version'],
    ['#edit/%%%', 'damaged'],
    [linkTo(JSON.stringify({ ...content, policy: { builtin: 'x' } })), 'names a provider'],
    [linkTo(' '.repeat(8 << 20)), 'damaged'],
  ];
  for (const [address, complaint] of broken) {
    await page.goto(new URL(address, good).href);
    await page.getByRole('alert').getByText(complaint).waitFor();
    assert.equal(await field(page, 'Policy document').innerText(), MINE);
  }

  await page.goto(good);
  await page.getByRole('alert').waitFor({ state: 'detached' });
  assert.equal(await field(page, 'Provider').inputValue(), 'Shared 1');
  await field(page, 'Provider').selectOption('zay');
  assert.equal(await field(page, 'Policy document').innerText(), MINE);
});

test('a credential stays out even if the policy reads it, and a path goes only if it does', () => {
  const when = {
    status: [401],
    path: ['/a'],
    headers: [{ name: 'Set-Cookie' }, { name: 'X-Why' }],
  };
  const rules = [{ id: 'odd', when, action: 'fix', effect: 'none', reason: 'Odd.' }];
  const policy = definePolicy({ extends: 'http', rules });
  const text = shareableResponse('401\nSet-Cookie: hush\nX-Why: late', policy, { number: 1 });
  assert.deepEqual(readPaste(text).response.headers, [['x-why', 'late']]);
  assert.equal(shareablePath('https://me:hush@api.example/a?key=hush', policy), '/a');
});
