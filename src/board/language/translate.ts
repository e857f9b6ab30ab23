import type { Language } from '../../model/text.ts';
import { ZH } from './zh/index.ts';

/** Replaces the bot's own phrases wherever they stand in a JSON value, and leaves everyone else's words alone. */
export function translated<T>(value: T, language: Language): T {
  return language === 'en' ? value : JSON.parse(JSON.stringify(value), (_key, inner: unknown) => inChinese(inner));
}

function inChinese(value: unknown): unknown {
  const { own, values } = (value ?? {}) as { own?: string[]; values?: unknown[] };
  const english = own?.join('{}');
  if (english === undefined || !values || !Object.hasOwn(ZH, english)) return value;
  const pieces = ZH[english]?.split(/\{(\d+)\}/) ?? [];
  return {
    own: pieces.filter((_piece, at) => at % 2 === 0),
    values: pieces.filter((_piece, at) => at % 2 === 1).map((index) => values[Number(index)] ?? ''),
  };
}
