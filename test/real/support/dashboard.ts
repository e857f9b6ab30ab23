import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import { ZH as PAGE_ZH } from '../../../adapters/chat/web/page/zh.ts';
import { ZH } from '../../../src/board/language/zh/index.ts';
import type { Language } from '../../../src/model/text.ts';
import { type Setup, startBot } from '../../support/bot.ts';
import { checkLayouts, openPage } from './browser.ts';

export const LANGUAGES: Language[] = ['en', 'zh'];

export async function openDashboard(setup: Setup, options?: Parameters<typeof openPage>[1]) {
  const bot = await startBot({ ...setup, config: { web: { port: 0 }, ...setup.config } });
  return { ...bot, page: await openPage(await bot.program.printed(/http:\S+/), options) };
}

/** The dashboard on a phone. Controls are found by their English names in either language. */
export async function openOnPhone(language: Language, setup: Setup = {}) {
  const phone = { viewport: { width: 390, height: 800 }, hasTouch: true };
  const bot = await openDashboard({ ...setup, config: { language, ...setup.config } }, phone);
  const { page } = bot;
  const phrases: Record<string, string> = { ...ZH, ...PAGE_ZH };
  const words = (phrase: string, ...values: (string | number)[]): string =>
    (language === 'zh' ? (phrases[phrase] ?? phrase) : phrase).replace(/\{(\d)\}/g, (_all, at) => `${values[at]}`);
  const control =
    (role: 'button' | 'link' | 'textbox' | 'region') =>
    (phrase: string, ...values: (string | number)[]): Locator =>
      page.getByRole(role, { name: words(phrase, ...values), exact: true });
  const button = control('button');
  return {
    ...bot,
    words,
    button,
    link: control('link'),
    textbox: control('textbox'),
    region: control('region'),
    /** Follows a link of the menu, by the start of its address. */
    async visit(address: string): Promise<void> {
      await button('Threads').tap();
      await page.locator(`#sidebar a[href^="${address}"]`).first().tap();
    },
    look: (name: string) => checkLayouts(page, `${name}-${language}`),
  };
}

/** Polls the text of every match. It reads the document and not the layout, so no font or scroll position matters. */
export function texts(matches: Locator) {
  return expect.poll(() => matches.allTextContents());
}

/** Polls the width of each picture's own data, which is 0 until that has loaded. */
export function pictureWidths(pictures: Locator) {
  return expect.poll(() => pictures.evaluateAll((all) => all.map((one) => (one as HTMLImageElement).naturalWidth)));
}

/** A BMP of one colour, the simplest picture to write by hand. */
export function picture(width: number, colour: string): Buffer {
  const header = Buffer.from('424d00000000000000003600000028000000000000000000000001001800'.padEnd(108, '0'), 'hex');
  header.writeUInt32LE(width, 18);
  header.writeUInt32LE(width, 22);
  return Buffer.concat([header, Buffer.alloc(3 * width * width, colour, 'hex')]);
}
