import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { byKeyboard, checkLayouts } from './support/browser.ts';
import { openDashboard } from './support/dashboard.ts';

const link = (page: Page, name: string | RegExp) => page.getByRole('link', { name });

test('by keyboard alone, a fan-out from Slack is followed, compared, read and integrated', async () => {
  const { page, slack, sees, open, repo } = await openDashboard({
    workspace: { verify: 'test -f docs/b.txt' },
    config: { limits: { concurrent: 1 } },
  });
  const sent = await slack.mention(
    'ant,bee rename things ; say Reading the code ; wait go ; write app.txt one\\nTWO\\nthree\\nfour\\nfive ; for bee write docs/b.txt from bee',
  );
  await byKeyboard(page, link(page, /^Queue 2/));
  await page.getByRole('region', { name: 'Running' }).getByText('Reading the code', { exact: true }).waitFor();
  await page.getByRole('region', { name: 'Queued' }).getByText('next in line').waitFor();
  await checkLayouts(page, 'queue');

  await byKeyboard(page, link(page, /rename things.*Slack/));
  await link(page, 'Compare side by side').waitFor();
  open('go');
  await page.getByText('verify passed').waitFor();
  await checkLayouts(page, 'thread');

  await byKeyboard(page, link(page, 'Compare side by side'));
  const [ant, bee] = [page.getByRole('region', { name: /^ant / }), page.getByRole('region', { name: /^bee / })];
  await bee.waitFor();
  const time = expect.stringMatching(/^\d+:\d\d$/);
  expect(await ant.locator('dd').allInnerTexts()).toEqual(['failed', time, 'unknown', '1 file +1 −1']);
  expect(await bee.locator('dd').allInnerTexts()).toEqual(['passed', time, 'unknown', '2 files +2 −1']);
  expect((await ant.boundingBox())?.y).toBe((await bee.boundingBox())?.y);
  await checkLayouts(page, 'compare');

  await byKeyboard(page, bee.getByRole('button', { name: 'Diff' }));
  await page.getByRole('region', { name: 'Changes to app.txt' }).locator('.added', { hasText: 'TWO' }).waitFor();
  await checkLayouts(page, 'changes');
  await page.keyboard.press('j');
  await page.getByRole('region', { name: 'Changes to docs/b.txt' }).getByText('from bee').waitFor();

  await repo.write('app.txt', 'one\nmine\nthree\nfour\nfive\n');
  await byKeyboard(page, page.getByRole('button', { name: 'Integrate' }));
  await page.getByRole('alert').getByText('changed nothing: it conflicts').waitFor();
  await checkLayouts(page, 'refusal');
  await repo.git('checkout', 'app.txt');
  await byKeyboard(page, page.getByRole('button', { name: 'Integrate' }));
  await page.getByRole('button', { name: 'Undo' }).waitFor();
  expect(await repo.read('docs/b.txt')).toBe('from bee\n');
  await sees(sent, 'Integrated into shop by the operator');

  await byKeyboard(page, link(page, 'Transcript'));
  await page.getByRole('region', { name: 'Transcript' }).getByText('Reading the code').last().waitFor();
  await checkLayouts(page, 'transcript');

  await byKeyboard(page, link(page, 'Spend'));
  await page.getByRole('row', { name: /^bee .*unknown.*100% 1 of 1/ }).waitFor();
  await page.getByRole('row', { name: /^ant .*unknown.* 0% 0 of 1/ }).waitFor();
  expect(await page.getByRole('main').innerText()).not.toContain('$0');
  await checkLayouts(page, 'spend');
});

test('an approval is given, and a fan-out cancelled, from the dashboard', async () => {
  const { page, slack, sees } = await openDashboard({ harnesses: { owl: {} } });
  await link(page, 'Queue').click();
  const asking = await slack.mention('owl approve npm publish');
  await page.getByRole('button', { name: 'Allow', exact: true }).waitFor();
  await checkLayouts(page, 'approval');
  await page.getByRole('button', { name: 'Allow', exact: true }).press('Enter');
  await sees(asking, 'got allow');

  const waiting = await slack.mention('ant,bee wait never');
  await link(page, /wait never.*Slack/).click();
  await page.getByRole('button', { name: 'Cancel all' }).press('Enter');
  await page.getByRole('alertdialog').getByRole('button', { name: 'Confirm' }).click();
  await sees(waiting, '2✗');
});

test("on a phone, a terminal's thread shows, and a harness's markup stays text on every view", async () => {
  const { page, cli } = await openDashboard({}, { viewport: { width: 390, height: 800 }, hasTouch: true });
  const markup = `<img src=x onerror=alert(1)> ![i](x.png) [a](javascript:alert(1)) ${'w'.repeat(300)}`;
  await cli('run', `ant,bee say ${markup} ; write <img>.html ${markup}`).printed(/✓ bee/);
  const showsOnlyText = async (name: string, region: string): Promise<void> => {
    await page.locator(region).getByText('<img src=x').first().waitFor();
    expect(await page.locator('body :is(img, script, iframe, a[href^=javascript])').count()).toBe(0);
    await checkLayouts(page, `hostile-${name}`);
  };

  await page.getByRole('button', { name: 'Threads' }).tap();
  await link(page, /Terminal · succeeded/).tap();
  await showsOnlyText('thread', '.body');
  await link(page, 'Compare side by side').tap();
  await showsOnlyText('compare', '.candidate');
  await page.getByRole('button', { name: 'Diff' }).first().tap();
  await showsOnlyText('changes', '.lines');
  await link(page, 'Transcript').tap();
  await showsOnlyText('transcript', '.transcript');
  await page.getByRole('button', { name: 'Threads' }).tap();
  await link(page, 'Queue').tap();
  await showsOnlyText('queue', '.queue');
});
