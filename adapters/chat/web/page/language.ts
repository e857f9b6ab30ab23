import { ZH } from './zh.ts';

export type Phrase = keyof typeof ZH;

/** The server puts the config's language in the page's `lang`. */
const isChinese = globalThis.document?.documentElement.lang === 'zh';

/** In English, dates follow the browser's own settings. */
export const LOCALE = isChinese ? 'zh-CN' : undefined;

/** The page's own words. A phrase that has no translation does not compile. */
export function t(phrase: Phrase, ...values: (string | number)[]): string {
  return (isChinese ? ZH[phrase] : phrase).replace(/\{(\d)\}/g, (_place, index) => String(values[Number(index)]));
}

/** For words that come from elsewhere, and may be a phrase of the page's. */
export function inLanguage(words: string): string {
  return Object.hasOwn(ZH, words) ? t(words as Phrase) : words;
}

/** Translates the fixed words of `index.html`. */
export function translateFrame(): void {
  for (const element of document.body.querySelectorAll('*')) {
    if (element.ariaLabel) element.ariaLabel = inLanguage(element.ariaLabel);
    if (element.firstChild instanceof Text) element.firstChild.data = inLanguage(element.firstChild.data);
  }
}
