import { expect, test } from 'vitest';
import { translated } from '../../src/board/language/translate.ts';
import { ZH } from '../../src/board/language/zh/index.ts';
import { mention, say, spansOf } from '../../src/model/text.ts';
import { phrasesInSource } from './phrases.ts';

test('the Chinese phrasebook has every phrase of the bot, and no other', () => {
  const phrases = phrasesInSource();
  expect(phrases.filter((phrase) => !(phrase in ZH))).toEqual([]);
  expect(Object.keys(ZH).filter((phrase) => !phrases.includes(phrase))).toEqual([]);
});

test('each translation uses each of its values once', () => {
  const wrong = Object.entries(ZH).filter(([english, chinese]) => {
    const wanted = english.match(/\{\}/g)?.map((_value, at) => `{${at}}`) ?? [];
    return String(chinese.match(/\{\d*\}/g)?.sort() ?? []) !== String(wanted);
  });
  expect(wrong).toEqual([]);
});

test("other people's words stay as they are, and stay untrusted", () => {
  expect(spansOf(translated(say`Answered by ${mention('U1')}: ${'Cancel'}`, 'zh'))).toEqual([
    { person: 'U1' },
    { text: ' 已回答：', trusted: true },
    { text: 'Cancel', trusted: false },
  ]);
});
