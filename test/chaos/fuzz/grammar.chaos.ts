import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAction, parseAnswer, parseCommand } from '../../../src/bot/grammar/command.ts';
import { FLAG_NAMES } from '../../../src/bot/grammar/flags.ts';
import { parseRequest } from '../../../src/bot/grammar/request.ts';
import { Refusal, type Request } from '../../../src/model/request.ts';
import { FUZZ } from '../settings.ts';
import { finishes } from './finishes.ts';

const harnesses = ['claude', 'codex', 'claude-fast', '通义'];
const modes = ['review', 'implement', 'docs'];
const MARKS = [...' \n\t,:，：、"“”\'`=.!?#$/-—–\u3000\u200b\0', '--', '－－', '\ud83d', 'İ'];
const WORDS = ['all', '全部', 'cancel', '取消', 'answer', 'use', 'integrate', '--as', '__proto__', 'k3x9p', '1', 'a'];
const PIECES = [...harnesses, ...modes, ...FLAG_NAMES, ...MARKS, ...WORDS];

const anyText = fc.string({ unit: 'binary' });
const piece = fc.oneof({ arbitrary: fc.constantFrom(...PIECES), weight: 8 }, { arbitrary: anyText, weight: 1 });
const message = fc
  .array(fc.tuple(piece, fc.constantFrom('', ' ', ' ')), { maxLength: 12 })
  .map((pieces) => pieces.flat().join(''));
const many = { ...FUZZ, numRuns: FUZZ.numRuns * 10 };

function parseEveryWay(text: string): Request | undefined {
  parseCommand(text, harnesses, ['shop']);
  parseAnswer(text, harnesses, ['k3x9p']);
  parseAction(text);
  try {
    return parseRequest(text, { harnesses, modes });
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

test('any message is parsed or refused, and its objective is the end of what was typed', () => {
  const property = fc.property(message, (text) => {
    const { objective = '', modeWord = '' } = parseEveryWay(text) ?? {};
    // The mode word stays in the objective, and flags may have stood between it and the rest.
    const rest = objective.slice(modeWord.length).replace(/^[\s,:，：、]+/, '');
    expect(objective.startsWith(modeWord) && text.trimEnd().endsWith(rest)).toBe(true);
  });
  fc.assert(property, many);
});

test('once its own words have begun, the task reaches the harness as typed', () => {
  const options = fc.shuffledSubarray(['--model opus', '--fresh', '—budget=2', '--verify “npm test”', '--pr 12']);
  const names = fc.constantFrom('', 'claude', 'Codex:', 'claude,codex', 'all:');
  const property = fc.property(names, options, fc.constantFrom('fix ', '-- '), message, (name, flags, start, words) => {
    const typed = start === '-- ' ? words : start + words;
    expect(parseEveryWay([name, ...flags, start + words].join(' '))?.objective).toBe(typed.trim());
  });
  fc.assert(property, many);
});

test('long and repetitive input does not blow up', () => {
  const starts = [
    '',
    'claude',
    'claude,',
    'answer ',
    'all ',
    'review ',
    '--',
    ...['mode a', 'harness a', 'budget ', 'pr ', 'scope ', 'model ', 'verify "'].map((flag) => `--${flag}`),
  ];
  const units = [...MARKS, 'a', '1', '取消', 'claude,', 'a,', '. ', '"a', '--fresh '];
  for (const start of starts) {
    for (const unit of units) {
      const text = `${start}${unit.repeat(200_000 / unit.length)}x`;
      expect(
        finishes(() => parseEveryWay(text)),
        JSON.stringify({ start, unit }),
      ).toBe(true);
    }
  }
});
