import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { makeRepo } from '../support/repo.ts';
import { LANGUAGES, openOnPhone, picture, pictureWidths, texts } from './support/dashboard.ts';

/** Taps a button, and then the same spot in the very moment that the button has gone. Tells what the second tap met. */
function tapTwice(button: Locator): Promise<{ action?: string; isTaken: boolean }> {
  return button.evaluate((first: HTMLElement) => {
    first.scrollIntoView({ block: 'center' });
    const { x, y, width, height } = first.getBoundingClientRect();
    const tap = (target: Element | null) =>
      target?.dispatchEvent(new MouseEvent('click', { bubbles: true, detail: 1 }));
    return new Promise((resolve) => {
      new MutationObserver((_changes, observer) => {
        if (first.isConnected) return;
        observer.disconnect();
        const second = document.elementFromPoint(x + width / 2, y + height / 2) as HTMLElement;
        tap(second);
        resolve({ action: second.dataset.action, isTaken: second.ariaBusy === 'true' });
      }).observe(document.body, { childList: true, subtree: true });
      first.click();
    });
  });
}

describe.each(LANGUAGES)('on a phone, in %s', (language) => {
  test('a second tap in the queue integrates nothing else, and the queue is in start order', async () => {
    const { slack, ask, sees, repo, visit, button, region, words, look } = await openOnPhone(language, {
      config: { limits: { concurrent: 1 } },
    });
    await ask('write older.txt a', '✓ ant');
    await ask('write newer.txt b', '✓ ant');
    await visit('#/queue');
    const cards = region('To decide').locator('.board');
    await texts(cards.locator('.origin')).toEqual([
      'Slack · shop · write newer.txt b',
      'Slack · shop · write older.txt a',
    ]);
    expect(await tapTwice(button('Integrate').first())).toMatchObject({ isTaken: false });
    await texts(cards.locator('button:first-child')).toEqual([words('Undo'), words('Integrate')]);
    await look('decided');
    expect(['newer.txt', 'older.txt'].map((name) => existsSync(join(repo.path, name)))).toEqual([true, false]);
    await button('Undo').press('Enter');
    await texts(cards.locator('button:first-child')).toEqual([words('Integrate'), words('Integrate')]);

    const a = await ask('wait never ; a1', '▶ ant');
    const b = await ask('bee say b1', '… bee');
    await sees(await slack.mention('cat say b2', { thread: b.thread }), '… cat');
    await ask('cat say c1', '… cat');
    await slack.mention('bee say a2', { thread: a.thread });
    await texts(region('Queued').locator('.origin a')).toEqual(['say b1', 'say c1', 'say a2', 'say b2']);
    await texts(region('Queued').getByText(words('next in line')).locator('xpath=../..').locator('.origin a')).toEqual([
      'say b1',
    ]);
    await look('queue');
    const cancel = region('Queued')
      .getByRole('button', { name: words('Cancel'), exact: true })
      .first();
    expect(await tapTwice(cancel)).toEqual({ action: expect.stringMatching(/^cancel /), isTaken: false });
  });

  test('a Slack thread is read with names and in plain words, and answered', async () => {
    const { page, ask, sees, visit, button, link, textbox, words, look } = await openOnPhone(language);
    const sent = await ask('say __init__.py and *.md or *.txt', '✓ ant');
    await visit('#/on/slack');
    await texts(page.locator('.body')).toEqual(['__init__.py and *.md or *.txt']);
    await texts(page.locator('.boards > .origin')).toEqual([`Slack · main · ${words('Its recent tasks')}`]);
    await texts(page.locator('.byline .mention')).toEqual(['@alice']);

    await textbox('Message').fill('fail no disk');
    await button('Send').tap();
    await sees(sent, new RegExp(`${words('From the dashboard:')}\\s+fail no disk`));
    await sees(sent, '✗ ant');
    await texts(page.locator('.byline .mention')).toEqual(['@alice', `@${words('you')}`]);
    await texts(page.locator('#threads .about')).toEqual([expect.stringContaining(words('failed'))]);
    await look('answered');
    await textbox('Message').fill('undo');
    await button('Send').tap();
    await texts(page.locator('#notice .line')).toHaveLength(1);
    expect(await textbox('Message').inputValue()).toBe('undo');

    await link('Transcript').last().tap();
    await texts(page.locator('.transcript .stamp').last()).toEqual([expect.stringContaining(words('outcome'))]);
    await texts(page.locator('.transcript pre').last()).toEqual([
      expect.stringMatching(/^(?!harness_failed).*no disk/s),
    ]);
    await button('Continue with …').press('Enter');
    await page.locator('#notice button[data-action$=" bee"]').press('Enter');
    await sees(sent, '✗ bee');
    await visit('#/spend');
    await texts(page.locator('tbody th')).toEqual(['ant', 'bee']);
    await look('spend');
    const frame = await page
      .locator('#skip, header, #places, .new-thread, .spend :is(dl, thead), dialog')
      .allTextContents();
    expect(/[a-z]/i.test(frame.join())).toBe(language === 'en');
  });

  test('a new thread keeps its draft and chooses its workspace, and a transcript keeps its reader’s place', async () => {
    const [shop, blog] = [await makeRepo({ 'a.txt': 'a\n' }), await makeRepo({ 'b.txt': 'b\n' })];
    writeFileSync(join(blog.path, 'logo.bmp'), picture(64, '40d040'));
    const { page, open, visit, button, link, textbox, words, look } = await openOnPhone(language, {
      repo: shop,
      config: { workspaces: { shop: { path: shop.path }, blog: { path: blog.path } } },
    });
    const draft = () => expect.poll(() => textbox('Message').inputValue());
    await textbox('Message').fill('my own words');
    await page.locator('[data-example=review]').tap();
    await page.locator('[data-example=help]').tap();
    await draft().toBe('my own words\nhelp');
    await visit('#/queue');
    await texts(page.locator('#title')).toEqual([words('Queue')]);
    await visit('#/new');
    await draft().toBe('my own words\nhelp');
    await texts(page.locator('[data-example=help] .about')).toEqual([words('See what else it can do')]);
    await page.getByRole('combobox', { name: words('Workspace') }).selectOption('blog');
    await look('welcome');

    await textbox('Message').fill('write c.txt c ; flood 300 ; wait more ; flood 2000 ; wait end');
    await button('Send').tap();
    await link('Transcript').tap();
    await texts(page.locator('.transcript pre').last()).toEqual([expect.stringContaining('line 300 of')]);
    await page.locator('#scroller').evaluate((scroller) => scroller.scrollTo({ top: 400 }));
    open('more');
    await texts(page.locator('.pager [role=status]')).toEqual([words('Part {0} of {1}', 1, 2)]);
    await texts(page.locator('.transcript .stamp').first()).toEqual([expect.stringContaining(words('prompt'))]);
    expect(await page.locator('#scroller').evaluate((scroller) => scroller.scrollTop)).toBeGreaterThan(0);

    open('end');
    await visit('#/queue');
    await button('Diff').press('Enter');
    await texts(page.locator('.sheet.wide .origin')).toEqual([
      expect.stringContaining(`${words('This page')} · blog · `),
    ]);
    await page.locator('.sheet.wide .origin a').tap();
    await texts(page.locator('.message')).toHaveLength(1);
    await textbox('Message').fill('get logo.bmp');
    await button('Send').tap();
    await pictureWidths(page.locator('.file img')).toEqual([64]);
    await look('attachment');
  });
});
