import { describe, expect, test } from 'vitest';
import { parseAction, parseCommand } from '../../src/bot/grammar/command.ts';
import { parseRequest } from '../../src/bot/grammar/request.ts';

const harnesses = ['claude', 'codex', 'claude-fast'];
const parse = (text: string) => parseRequest(text, { harnesses, modes: ['review', 'implement', 'docs', 'plan'] });

describe('a request', () => {
  // A pattern that backtracks takes many minutes over these.
  test("a flag's very long value does not hang it", () => {
    expect(() => parse(`--budget ${'1'.repeat(1_000_000)}x`)).toThrow();
    expect(parse(`--mode a${','.repeat(1_000_000)}x fix it`).objective).toBe('fix it');
  });

  test.each([
    'fix the flaky login test',
    'all tests fail, fix them',
    'all, of a sudden, fail',
    '所有测试都失败了',
    'claude.md is out of date',
    "claude's answer was wrong",
    'docs/api.md has a typo',
    'docs:build fails',
    'reviewers keep complaining',
    'make --model opus the default',
    'foo,bar are undefined',
    '— fix this',
    '—really fix this',
    'keep  “these”   spaces\n\tand — dashes',
  ])('%j is only a task, as typed', (text) => {
    expect(parse(text)).toEqual({ objective: text });
  });

  test.each<[string, object]>([
    ['codex review', { harnesses: ['codex'], modeWord: 'review', objective: 'review' }],
    ['Codex, Review.', { harnesses: ['Codex'], modeWord: 'Review', objective: 'Review.' }],
    ['claude-fast: go', { harnesses: ['claude-fast'], objective: 'go' }],
    ['claude, fix it', { harnesses: ['claude'], objective: 'fix it' }],
    ['claude codex is slow', { harnesses: ['claude'], objective: 'codex is slow' }],
    ['claude,review', { harnesses: ['claude'], modeWord: 'review', objective: 'review' }],
    ['claude, codex: go', { harnesses: ['claude', 'codex'], objective: 'go' }],
    ['claude，codex：修复登录', { harnesses: ['claude', 'codex'], objective: '修复登录' }],
    ['claude修复登录', { harnesses: ['claude'], objective: '修复登录' }],
    ['nope,claude,cdoex go', { harnesses: ['nope', 'claude', 'cdoex'], objective: 'go' }],
    ['claude, nope, codex go', { harnesses: ['claude', 'nope', 'codex'], objective: 'go' }],
    [
      'claude,codex implement dark mode',
      { harnesses: ['claude', 'codex'], modeWord: 'implement', objective: 'implement dark mode' },
    ],
    ['ALL: why?', { harnesses: 'all', objective: 'why?' }],
    ['全部：为什么慢？', { harnesses: 'all', objective: '为什么慢？' }],
    ['all review', { harnesses: 'all', modeWord: 'review', objective: 'review' }],
    ['all --fresh go', { harnesses: 'all', fresh: true, objective: 'go' }],
    ['--harness=all go', { harnesses: 'all', objective: 'go' }],
    ['--no-queue claude --Model=opus go', { harnesses: ['claude'], noQueue: true, model: 'opus', objective: 'go' }],
    ['codex review --on claude', { harnesses: ['codex'], modeWord: 'review', on: 'claude', objective: 'review' }],
    [
      'review --scope src,test for races',
      { modeWord: 'review', focus: { kind: 'paths', paths: ['src', 'test'] }, objective: 'review for races' },
    ],
    ['review claude', { modeWord: 'review', objective: 'review claude' }],
    ['implement --dry-run for gc', { modeWord: 'implement', objective: 'implement --dry-run for gc' }],
    ['--pr #12 why?', { focus: { kind: 'pr', pr: '12' }, objective: 'why?' }],
    ['--pr is it safe?', { focus: { kind: 'pr' }, objective: 'is it safe?' }],
    ['—budget $2.50 —effort High: go', { budgetUsd: 2.5, effort: 'high', objective: 'go' }],
    ['—verify “npm test — —grep ‘a b’” go', { verify: "npm test -- --grep 'a b'", objective: 'go' }],
    ['--verify="make check" go', { verify: 'make check', objective: 'go' }],
    ['claude -- --force is ignored', { harnesses: ['claude'], objective: '--force is ignored' }],
  ])('%j', (text, request) => {
    expect(parse(text)).toEqual(request);
  });

  test.each([
    ['--modle opus go', 'Did you mean `--model sonnet`?'],
    ['review --scpoe src', 'Did you mean `--scope'],
    ['--turbo go', 'The flags are `--harness`'],
    ['--model', '`--model` needs a value'],
    ['--model --fresh go', '`--model` needs a value'],
    ['--model=-x go', 'cannot be `-x`'],
    ['--budget 0 go', '`--budget 2.50`'],
    ['--pr=soon go', 'cannot be `soon`'],
    ['--fresh=no go', 'takes no value'],
    ['--verify "npm test go', 'never closed'],
    ['claude --harness codex go', 'given twice'],
    ['--on claude --fresh go', 'Give just one'],
  ])('%j is refused', (text, words) => {
    expect(() => parse(text)).toThrow(words);
  });
});

describe('a command', () => {
  test.each([
    ['Cancel.', { name: 'cancel' }],
    ['STOP!', { name: 'cancel' }],
    ['取消。', { name: 'cancel' }],
    ['停止　codex', { name: 'cancel', target: 'codex' }],
    ['合入k3f9a', { name: 'integrate', target: 'k3f9a' }],
    ['全部取消！', { name: 'cancel', target: 'all' }],
    ['切换到：Codex', { name: 'use', target: 'codex' }],
    ['cancel all', { name: 'cancel', target: 'all' }],
    ['Integrate: Claude', { name: 'integrate', target: 'claude' }],
    ['diff `k3f9a`', { name: 'diff', target: 'k3f9a' }],
    ['use shop-api', { name: 'use', target: 'shop-api' }],
    ['', { name: 'help' }],
  ])('%j', (text, command) => {
    expect(parseCommand(text, harnesses)).toEqual(command);
  });

  test.each([
    'cancel the subscription',
    'cancel subscription',
    'integrate stripe',
    'integrate all',
    'new claude',
    'status page is down',
    'use a token bucket',
    'log errors',
    '取消订单后库存没有恢复',
    '使用 令牌桶重写限流',
    '合并utils',
    'cancel-turn abc',
    'constructor',
  ])('%j is a task', (text) => {
    expect(parseCommand(text, harnesses)).toBeUndefined();
  });

  test('a button needs a verb that is known, and a target', () => {
    expect(['undo k3f9a', 'undo', 'explode k3f9a'].map(parseAction)).toEqual([
      { name: 'undo', target: 'k3f9a' },
      undefined,
      undefined,
    ]);
  });
});
