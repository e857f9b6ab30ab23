import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeRepo, tempDir } from '../support/repo.ts';
import { LANGUAGES, openOnPhone, picture, pictureWidths, texts } from './support/dashboard.ts';

const CART = `/* Prices are in cents.
   No float is ever stored. */
export function total(items: Item[], coupon?: Coupon): number {
  const sum = items.reduce((all, item) => all + item.price, 0);
  return coupon ? sum - coupon.cents : sum;
}
${Array.from({ length: 8 }, (_, index) => `export const RATE_${index} = ${index};`).join('\n')}
// The end.
`;

describe.each(LANGUAGES)('on a phone, in %s', (language) => {
  test('Diff shows each kind of change for what it is', async () => {
    const long = (middle: string): string => `${'a '.repeat(7500)}${middle}${' z'.repeat(2000)}\n`;
    const repo = await makeRepo({
      'cart.ts': CART,
      'dos.txt': 'one\ntwo\n',
      'gone.txt': 'bye\n',
      'long.txt': long('safe'),
      'old.txt': 'moved\n',
      'run.sh': 'true\n',
    });
    writeFileSync(join(repo.path, 'logo.bmp'), picture(96, '4040d0'));
    const changed = tempDir();
    const files = {
      'cart.ts': CART.replace('item.price', 'item.price * item.count').replace('coupon.cents', 'coupon.amount'),
      'dos.txt': 'one\r\ntwo\r\n',
      'logo.bmp': picture(128, 'd06040'),
      'long.txt': long('evil'),
      ...Object.fromEntries(Array.from({ length: 393 }, (_, index) => [`z${100 + index}.txt`, `file ${index}\n`])),
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(changed, name), content);
    const script = `
      fs.readFileSync(0);
      fs.cpSync(process.argv[1], '.', { recursive: true });
      fs.rmSync('gone.txt');
      fs.renameSync('old.txt', 'renamed.txt');
      fs.chmodSync('run.sh', 0o755);
      console.log('The total now counts each item.');`;
    const { page, ask, visit, button, link, words, look } = await openOnPhone(language, {
      repo,
      harnesses: { elk: { type: 'command', command: [process.execPath, '-e', script, changed] } },
    });
    const open = async (name: string): Promise<void> => {
      await page.locator('.files a', { hasText: name }).tap();
      await texts(page.locator('.bar h2')).toEqual([name]);
    };
    const facts = () => texts(page.locator('.fact'));
    await ask('elk charge for every item in the cart', '✓ elk');
    await visit('#/queue');
    await button('Diff').tap();

    await texts(page.locator('.added mark')).toEqual([' * item.count', 'amount']);
    await texts(page.locator('.removed mark')).toEqual(['cents']);
    await texts(page.locator('.added .hljs-keyword')).toEqual(['const', 'return']);
    await texts(page.locator('.hljs-comment')).toEqual(['/* Prices are in cents.', '   No float is ever stored. */']);
    await look('diff');
    await button('Side by side').tap();
    await texts(page.locator('.pair:has(> .removed + .added) .numbers')).toEqual(['4', '4', '5', '5']);
    await look('split');
    await link('Whole file').tap();
    await texts(page.locator('.pair:last-child .code')).toEqual(['// The end.', '// The end.']);
    await button('Side by side').tap();

    await open('dos.txt');
    await facts().toEqual([words('Line endings change from {0} to {1}.', 'LF', 'CRLF')]);
    await texts(page.locator('.added .invisible')).toEqual(['CR', 'CR']);
    await open('gone.txt');
    await facts().toEqual([words('This file is deleted.')]);
    await open('logo.bmp');
    await pictureWidths(page.locator('.pictures img')).toEqual([96, 128]);
    await look('pictures');
    await open('long.txt');
    await texts(page.locator('.lines mark')).toEqual(['safe', 'evil']);
    await look('long');
    await page.locator('.added .gap').first().tap();
    await expect.poll(() => page.locator('.added .gap[aria-expanded=true]').count()).toBe(1);
    await open('renamed.txt');
    await facts().toEqual([words('Renamed from {0}.', 'old.txt')]);
    await open('run.sh');
    await facts().toEqual([words('It becomes executable.')]);

    await page.goto(page.url().replace(/\d+$/, '399'));
    await texts(page.locator('.bar h2')).toEqual(['z491.txt']);
    await link('Next file').tap();
    await texts(page.locator('.files [aria-current] .path')).toEqual(['z492.txt']);
    expect(await page.locator('.files a').count()).toBe(400);
    const hiddenPixels = await page.locator('.files [aria-current]').evaluate((open: HTMLElement) => {
      const { scrollTop, clientHeight } = open.parentElement as HTMLElement;
      return open.offsetTop - scrollTop - clientHeight;
    });
    expect(hiddenPixels).toBeLessThan(0);
  });

  test('comments on a candidate reach its agent as one follow-up, and Compare then has that', async () => {
    const { page, slack, sees, runs, visit, button, link, textbox, words, look } = await openOnPhone(language, {
      workspace: { verify: 'test -f mended.txt' },
    });
    const sent = await slack.mention(
      'ant,bee for ant write app.txt ant ; for bee write app.txt one\\n2\\n3\\nfour\\nfive ; write b.txt b',
    );
    await sees(sent, '2✗');
    await visit('#/on/slack');
    await button('Diff').first().tap();
    await texts(page.locator('.added .code')).toEqual(['ant']);
    await link('Next candidate').tap();
    await texts(page.locator('.added .code')).toEqual(['2', '3']);

    await button('Comment on line {0}', 2).tap();
    await textbox('Comment on line {0}', 2).waitFor({ state: 'attached' });
    await button('Comment on line {0}', 3).tap();
    await textbox('Comment on lines {0} to {1}', 2, 3).fill('Spell these out');
    await button('Comment on removed line {0}', 2).tap();
    await textbox('Comment on removed line {0}', 2).fill('A second thought');
    await texts(page.locator('#send')).toEqual([words('Send {0} comments', 2)]);
    await look('comments');
    await button('Remove').first().tap();
    await texts(page.locator('#send')).toEqual([words('Send 1 comment')]);
    await link('Next file').tap();
    await texts(page.locator('.bar h2')).toEqual(['b.txt']);
    await button('Comment on line {0}', 1).tap();
    await textbox('Comment on line {0}', 1).fill('And this ; write mended.txt yes');
    await page.reload();
    await texts(page.locator('.comment textarea')).toEqual(['And this ; write mended.txt yes']);
    await button('Send {0} comments', 2).tap();

    await sees(sent, /app\.txt:2-3: Spell these out\s+b\.txt:1: And this/);
    await sees(sent, '✓ bee');
    expect(runs().slice(2)).toMatchObject([
      {
        name: 'bee',
        task: 'app.txt:2-3: Spell these out\n\nb.txt:1: And this ; write mended.txt yes',
        prompt: expect.stringContaining('app.txt:2-3\n+2\n+3\n'),
      },
    ]);
    await link('Compare side by side').tap();
    await texts(page.locator('.candidate dl > :first-child dd')).toEqual([words('failed'), words('passed')]);
    await look('compare');
  });
});
