import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  clipboard,
  decisionOf,
  field,
  NARROW,
  press,
  region,
  responseBox,
  visit,
} from './support/site.js';

test('the first screen shows a worked example, even on a phone', async (t) => {
  const page = await visit(t, '', { viewport: NARROW });
  assert.deepEqual(await decisionOf(page), {
    action: 'check',
    outcome: 'unknown',
    rule: 'server-error',
  });
  const { y, height } = await page.locator('.headline').boundingBox();
  assert.ok(y + height < NARROW.height);
});

test('a documented failure is decided, and its rule highlighted', async (t) => {
  const page = await visit(t);
  await field(page, 'Provider').selectOption('weav');
  await page.getByRole('button', { name: 'key-reused' }).click();
  assert.deepEqual(await decisionOf(page), {
    action: 'fix',
    outcome: 'not_applied',
    rule: 'key-reused',
  });
  assert.match(await page.locator('.rules [aria-current=true]').innerText(), /4090001/);

  await field(page, 'Could an earlier send have taken effect?').selectOption('Yes');
  assert.deepEqual(await decisionOf(page), {
    action: 'stop',
    outcome: 'unknown',
    rule: 'key-reused',
  });
});

test('a decision is in the DOM by the frame after a keystroke', async (t) => {
  const page = await visit(t);
  await responseBox(page).fill('42');
  for (const [key, action] of [
    ['2', 'fix'],
    ['Backspace', undefined],
    ['9', 'retry'],
  ]) {
    await responseBox(page).evaluate((box) => {
      const shown = () => document.querySelector('[data-action]')?.dataset.action;
      // Asked for before the app hears of the key, so no frame callback of the app's runs first.
      window.atNextFrame = new Promise((resolve) => {
        const onInput = () => requestAnimationFrame(() => resolve(shown()));
        box.addEventListener('beforeinput', onInput, { once: true });
      });
    });
    await page.keyboard.press(key);
    assert.equal(await page.evaluate(() => window.atNextFrame), action);
  }
});

test('curl -v fills in the request, and is copied without its credentials', async (t) => {
  const page = await visit(t);
  await responseBox(page).fill(
    '> PATCH /payouts/1?key=hush HTTP/2\n> authorization: hush\n< HTTP/2 503\n< retry-after: 9\n< set-cookie: hush\n<',
  );
  assert.equal((await decisionOf(page)).action, 'wait');
  assert.match(await region(page, 'Decision').innerText(), /Delay\s+9 s/);

  await press(page, 'Copy');
  await page.getByText('Copied').waitFor();
  const typeScript = await clipboard(page);
  assert.match(typeScript, /\['retry-after', '9'\].*method: 'PATCH'.*path: '\/payouts\/1'/s);

  await field(page, 'Rust').check();
  await page.getByRole('button', { name: /^Cop/ }).click();
  const rust = await clipboard(page);
  assert.match(rust, /Reply::status\(503\)/);
  assert.doesNotMatch(typeScript + rust, /hush/);
});

test('pasted markup stays text', async (t) => {
  const page = await visit(t);
  const markup = '<img src=x onerror=alert(1)>';
  await responseBox(page).fill(`422 ${JSON.stringify({ detail: markup, errors: [markup] })}`);
  assert.ok((await region(page, 'Decision').innerText()).includes(markup));
  assert.equal(await page.locator('main img').count(), 0);
});

test('an attempt number out of range is refused where it is typed', async (t) => {
  const page = await visit(t);
  await responseBox(page).fill('unsent');
  await field(page, 'Attempt number').fill('0');
  assert.equal(await field(page, 'Attempt number').getAttribute('aria-invalid'), 'true');
  await field(page, 'Attempt number').fill('5');
  assert.match(await region(page, 'Decision').innerText(), /attempts-exhausted/);
});

test('the keyboard reaches a rule, and passes through the editor', async (t) => {
  const page = await visit(t);
  async function tabTo(target) {
    for (let presses = 0; presses < 50; presses += 1) {
      await page.keyboard.press('Tab');
      if (await target.evaluate((element) => element === document.activeElement)) return;
    }
    assert.fail(`Tab never reached ${target}`);
  }
  await tabTo(page.getByRole('button', { name: 'in-flight' }));
  await page.keyboard.press('Enter');
  assert.equal((await decisionOf(page)).rule, 'in-flight');

  await page.getByRole('link', { name: 'Edit and prove' }).press('Enter');
  await tabTo(field(page, 'Policy document'));
  await tabTo(page.getByRole('button', { name: 'Prove' }));
});
