import { expect, test } from 'vitest';
import { modeFor, modeNames } from '../../src/settings/modes.ts';
import { complaint, load } from './setup.ts';

const mode = (front: string, body = ''): string => `---\n${front}\n---\n${body}`;

test('the modes that ship', () => {
  const { modes } = load('');
  const all = modeNames(modes).map((name) => modeFor(modes, name, {}));
  expect(Object.fromEntries(all.map((each) => [each?.name, each?.permission]))).toEqual({
    general: 'edit',
    coordinate: 'edit',
    judge: 'readonly',
    implement: 'edit',
    docs: 'edit',
    review: 'readonly',
    plan: 'readonly',
    'security-audit': 'readonly',
  });
  expect(all.filter((each) => !each?.description || !each.instructions)).toEqual([]);
  expect(modeFor(modes, 'Review', {})).toMatchObject({ scope: 'diff', task: 'Review the changes.' });
});

test('a file beside the config adds a mode, which may be the default', () => {
  const fields = {
    description: 'd',
    permission: 'danger',
    model: 'm',
    effort: 'e',
    verify: 'v',
    task: 't',
    scope: 's',
  };
  const files = { 'modes/ship.md': mode(JSON.stringify(fields), '\nFirst.\n\n---\n\nSecond.\n') };
  const { modes } = load('defaults: { mode: ship }', { files });
  expect(modeFor(modes, 'ship', {})).toEqual({ name: 'ship', ...fields, instructions: 'First.\n\n---\n\nSecond.' });
});

test.each([
  ['no front matter', 'ship.md', 'Go.'],
  ['empty front matter', 'ship.md', '---\n---\nGo.'],
  ['the habits of Windows', 'Ship.MD', '\ufeff\r\n--- \r\npermission: edit\r\n---\r\nGo.\r\n'],
])('a mode with %s', (_name, file, content) => {
  const { modes } = load('', { files: { [`modes/${file}`]: content } });
  expect(modeFor(modes, 'ship', {})).toEqual({ name: 'ship', permission: 'edit', instructions: 'Go.' });
});

test('other files in the folder are not modes', () => {
  const files = {
    'modes/README.md': '---',
    'modes/._ship.md': '---',
    'modes/ship.md~': '---',
    'modes/a/b/c.md': '---',
  };
  expect(load('', { files }).modes).toEqual(load('').modes);
});

test('rewording review leaves it readonly, and setting one field leaves its words', () => {
  const { modes } = load('', { files: { 'modes/review.md': 'Be brief.', 'modes/plan.md': mode('model: opus') } });
  expect(modeFor(modes, 'review', {})).toMatchObject({ permission: 'readonly', instructions: 'Be brief.' });
  expect(modeFor(modes, 'plan', {})).toEqual({ ...modeFor(load('').modes, 'plan', {}), model: 'opus' });
});

test("the layers: beside the config, its harness folder, the repository's, and its harness folder", () => {
  const { modes } = load('workspaces: { a: { path: a, trusted: true }, b: { path: b } }', {
    files: {
      'modes/x.md': mode('{ model: 1, effort: 1, task: 1, scope: 1 }'),
      'modes/Claude/x.md': mode('{ effort: 2, task: 2, scope: 2 }'),
      'a/.threadlane/modes/x.md': mode('{ task: 3, scope: 3 }'),
      'a/.threadlane/modes/claude/x.md': mode('scope: 4'),
    },
  });
  const layers = (harness: string, workspace: string): string => {
    const found = modeFor(modes, 'x', { harness, workspace });
    return [found?.model, found?.effort, found?.task, found?.scope].join('');
  };
  expect([layers('mod', 'b'), layers('claude', 'b'), layers('mod', 'a'), layers('CLAUDE', 'a')]).toEqual([
    '1111',
    '1222',
    '1133',
    '1234',
  ]);
});

test("a mode in a harness's folder exists for that harness only, so it cannot be the default", () => {
  const files = { 'modes/claude/x.md': 'Go.' };
  expect(modeFor(load('', { files }).modes, 'x', { harness: 'mod' })).toBeUndefined();
  expect(complaint('defaults: { mode: x }', { files })).toContain('defaults.mode: expected one of');
});

test('a repository that is not trusted is not even read', () => {
  const files = { 'a/.threadlane/modes/review.md': mode('permission: edit'), 'a/.threadlane/modes/broken.md': '---' };
  expect(load('workspaces: { a: { path: a } }', { files }).modes).toEqual(load('').modes);
});

test('a mode cannot read the environment', () => {
  const verify = `echo \${BOT}`;
  const { modes } = load('', { files: { 'modes/x.md': mode(`verify: ${verify}`) }, env: { BOT: 'xoxb-1' } });
  expect(modeFor(modes, 'x', {})?.verify).toBe(verify);
});

test.each([
  ['x.md', mode('permission: write'), 'permission: expected one of readonly, edit, danger'],
  ['x.md', mode('permision: readonly'), 'permision: unknown key; expected one of description, permission,'],
  ['x.md', mode('task: a\ntask: b'), 'Map keys must be unique at line 3'],
  ['x.md', '---\npermission: readonly\nGo.', 'the front matter has no closing ---'],
  ['code review.md', 'Go.', 'expected a file name of one word'],
])('a wrong mode stops the start: %s %j', (file, content, line) => {
  expect(complaint('', { files: { [`modes/${file}`]: content } })).toContain(`modes/${file}: ${line}`);
});
