import { describe, expect, test } from 'vitest';
import { parseAction, parseCommand, parsePathCommands } from '../../src/bot/grammar/command.ts';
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
    'hello world is broken',
    'hello',
    'please fix the login',
    '@alice says that the login fails',
    '@threadlane/core does not build',
    ':smile: is drawn as text',
    '::before is misplaced',
    '!important is ignored',
    '`plan` is undefined',
    '`--model` is ignored',
    '`npm test` fails',
    '/review',
    '/compact keep the plan',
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
    ': codex review',
    ', codex review',
    '：codex review',
    '- codex review',
    'hey codex review',
    'Hi , codex, please review',
    'good morning! could you codex review',
    ':wave: codex review',
    '👋🏽 codex review',
    '@threadlane codex review',
    'hi @Threadlane: codex review',
    '@alice @bob codex review',
    '@Alice Smith, codex review',
    '@Alice Codex review',
    '`codex review`',
    '```\ncodex review\n```',
    '`codex` review',
    '*codex* `review`',
    'please `codex review`',
    '你好，请codex review',
  ])('%j means "codex review"', (text) => {
    const { harnesses: [name] = [], ...rest } = parse(text);
    expect([name?.toLowerCase(), rest]).toEqual(['codex', { modeWord: 'review', objective: 'review' }]);
  });

  test.each<[string, object]>([
    ['hi, fix it', { objective: 'fix it' }],
    [': /review the api', { objective: '/review the api' }],
    ['codex /review', { harnesses: ['codex'], objective: '/review' }],
    ['codex please fix it', { harnesses: ['codex'], objective: 'please fix it' }],
    ['codex hey claude is slow', { harnesses: ['codex'], objective: 'hey claude is slow' }],
    ['hey `--model opus` go', { model: 'opus', objective: 'go' }],
    ['hey all: why?', { harnesses: 'all', objective: 'why?' }],
  ])('%j loses only its address', (text, request) => {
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
    ['@threadlane', { name: 'help' }],
    [': status', { name: 'status' }],
    ['/status', { name: 'status' }],
    ['/stop', { name: 'cancel' }],
    ['`/stop`', { name: 'cancel' }],
    ['please stop', { name: 'cancel' }],
    ['hey, can you stop it now please?', { name: 'cancel' }],
    ['cancel that', { name: 'cancel' }],
    ['请停止吧', { name: 'cancel' }],
    ['@alice integrate codex, thanks :pray: cc @bob', { name: 'integrate', target: 'codex' }],
    ['please use codex', { name: 'use', target: 'codex' }],
    ['/use blgo', { name: 'use', target: 'blgo' }],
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
    'please cancel the subscription',
    'please use typescript',
    'undo that',
    'stop it from crashing',
    '/status page is down',
    '/compact',
    '/',
    'please',
    'thanks!',
    'ok',
    'get',
  ])('%j is a task', (text) => {
    expect(parseCommand(text, harnesses)).toBeUndefined();
  });

  test.each<[string, object[]]>([
    ['diff src/App.ts', [{ name: 'diff', argument: 'src/App.ts' }]],
    ['please /get `my notes.md`', [{ name: 'get', argument: 'my notes.md' }]],
    [
      'diff Codex a.ts',
      [
        { name: 'diff', target: 'codex', argument: 'a.ts' },
        { name: 'diff', argument: 'Codex a.ts' },
      ],
    ],
    ['getting slow', []],
  ])('%j may name a file', (text, commands) => {
    expect(parsePathCommands(text, harnesses)).toEqual(commands);
  });

  test('a button needs a verb that is known, and a target', () => {
    expect(['undo k3f9a', 'undo', 'explode k3f9a'].map(parseAction)).toEqual([
      { name: 'undo', target: 'k3f9a' },
      undefined,
      undefined,
    ]);
  });
});
