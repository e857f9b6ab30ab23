import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { launch, sealedEnvironment } from '../support/program.ts';
import { openPage, screenshot } from './support/browser.ts';
import { texts } from './support/dashboard.ts';

// A button on a board that is still changing is pressed by key, since one that has just moved takes no clicks.

test('the demo in a browser: fan out, read a diff, integrate', async () => {
  const env = sealedEnvironment();
  const page = await openPage(await launch(['demo', '--port', '0'], env).printed(/http:\S+/), {
    viewport: { width: 1200, height: 1280 },
  });
  await page.getByRole('group', { name: 'Examples' }).getByText('Three scripted agents').waitFor();
  await screenshot(page, 'welcome');
  await page.getByText('Three scripted agents').click();
  await page.keyboard.press('Enter');
  const careful = page.getByRole('group', { name: /^Task / }).filter({ hasText: 'scripted-careful' });
  await careful.getByText('Write: src/limiter.js').waitFor();
  await screenshot(page, 'running');
  await page.getByText('Total spend').waitFor();
  await screenshot(page, 'page');

  await careful.getByRole('button', { name: 'Diff' }).press('Enter');
  await page.getByRole('region', { name: 'Changes to src/limiter.js' }).getByText('createLimiter').waitFor();
  await page.setViewportSize({ width: 1360, height: 900 });
  await page.getByRole('link', { name: 'Next file' }).click();
  await page.getByRole('region', { name: 'Changes to src/login.js' }).locator('.added .numbers').last().click();
  await page.getByRole('textbox', { name: /^Comment on line/ }).fill('Say in Retry-After when they may try again.');
  await screenshot(page, 'dashboard-review');
  await page.getByRole('link', { name: 'implement rate limiting for login', exact: true }).click();
  await page.getByRole('link', { name: 'Compare side by side' }).click();
  await page
    .getByRole('region', { name: /^scripted-careful/ })
    .getByText('passed', { exact: true })
    .waitFor();
  await page.setViewportSize({ width: 1360, height: 730 });
  await screenshot(page, 'dashboard');
  await page.goBack();

  await page.getByRole('textbox', { name: 'Message' }).fill('diff scripted-careful');
  await page.keyboard.press('Enter');
  await page
    .getByRole('group', { name: /^File / })
    .locator('.added', { hasText: 'createLimiter' })
    .first()
    .waitFor();
  const limiter = join(env.HOME, '.local/share/threadlane/demo/shop/src/limiter.js');
  expect(existsSync(limiter)).toBe(false);
  await careful.getByRole('button', { name: 'Integrate' }).press('Enter');
  await careful.getByRole('button', { name: 'Undo' }).waitFor();
  expect(existsSync(limiter)).toBe(true);

  await page.reload();
  await page.getByText('Superseded by').waitFor();
});

test("at phone width, a harness's markup stays text, and Cancel all asks first", async () => {
  const { cli } = await prepareBot({ config: { slack: undefined, web: { port: 0 } } });
  const page = await openPage(await cli('start').printed(/http:\S+/), { viewport: { width: 390, height: 800 } });
  const markup = '<img src=x onerror=alert(1)> [a](javascript:alert(1))';
  await page
    .getByRole('textbox', { name: 'Message' })
    .fill(`ant,bee,cat say ${markup} ; for bee wait never ; for cat wait never`);
  await page.getByRole('button', { name: 'Send' }).click();
  await page.locator('[data-state=succeeded]').getByText('<img src=x').waitFor();
  const thread = page.getByRole('log', { name: 'Thread' });
  expect(await thread.locator('img, a[href^=javascript]').count()).toBe(0);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  await screenshot(page, 'phone');

  await page.getByRole('button', { name: 'Cancel all' }).press('Enter');
  await page.getByRole('alertdialog').getByRole('button', { name: 'Confirm' }).click();
  await expect.poll(() => page.locator('[data-state=cancelled]').count()).toBe(2);
});

test('the demo takes another port if its usual one is in use, and offers only examples that can run', async () => {
  const taken = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void taken.close());
  await once(taken, 'listening');
  const { port } = taken.address() as AddressInfo;
  const { cli } = await prepareBot({ config: { language: 'zh', web: { port } } });
  const url = await cli('demo').printed(/http:\S+/);
  expect(new URL(url).port).not.toBe(String(port));
  const page = await openPage(url, { viewport: { width: 390, height: 800 } });
  await texts(page.locator('.examples .name')).toEqual([
    '给登录加上限流',
    expect.stringMatching(/^scripted-quick,/),
    'help',
  ]);
  await cli('demo', '--port', String(port)).printed(/Give another --port/);
});
