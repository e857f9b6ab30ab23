import { chromium, type Page } from 'playwright-core';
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
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}
