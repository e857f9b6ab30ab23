import { chromium, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { onPath } from '../../support/program.ts';
import { tempDir } from '../../support/repo.ts';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** A page in the system's Chromium. The test fails if the page reports an error or loads anything from elsewhere. */
export async function openPage(
  url: string,
  options: Parameters<Awaited<ReturnType<typeof chromium.launch>>['newPage']>[0] = {},
): Promise<Page> {
  const executablePath =
    process.env.CHROMIUM ?? onPath('chromium') ?? onPath('chromium-browser') ?? onPath('google-chrome');
  if (!executablePath) throw new Error('Chromium is not on PATH. Install it, or set CHROMIUM to its path.');
  const browser = await chromium.launch({
    executablePath,
    args: QUIET,
    env: { HOME: tempDir(), PATH: process.env.PATH ?? '' },
  });
  const faults: string[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });
  page.setDefaultTimeout(90_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  await page.goto(url);
  return page;
}

/** With SCREENSHOTS set to a folder, the tests leave pictures there. */
export async function screenshot(page: Page, name: string): Promise<void> {
  if (!process.env.SCREENSHOTS) return;
  await expect.poll(() => page.locator('button[aria-disabled]').count()).toBe(0);
  await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}

/** Checks that nothing scrolls sideways at desktop and phone width, and takes screenshots of both in light and dark. */
export async function checkLayouts(page: Page, name: string): Promise<void> {
  const before = page.viewportSize();
  for (const [device, width] of Object.entries({ desktop: 1200, phone: 390 })) {
    await page.setViewportSize({ width, height: 800 });
    const overflow = '[document.documentElement, scroller].map((box) => box.scrollWidth - box.clientWidth)';
    expect(await page.evaluate(overflow), `${name} on a ${device}`).toEqual([0, 0]);
    for (const colorScheme of process.env.SCREENSHOTS ? (['dark', 'light'] as const) : []) {
      await page.emulateMedia({ colorScheme });
      await screenshot(page, `${name}-${device}-${colorScheme}`);
    }
  }
  if (before) await page.setViewportSize(before);
}

/** Reaches it with Tab alone, and presses Enter. */
export async function byKeyboard(page: Page, target: Locator): Promise<void> {
  await target.waitFor();
  for (let presses = 0; presses < 80; presses += 1) {
    if (await target.evaluate((element) => element.matches(':focus'))) return page.keyboard.press('Enter');
    await page.keyboard.press('Tab');
  }
  throw new Error(`Tab never reaches ${target}`);
}
