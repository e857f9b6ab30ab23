import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../src/app/config.ts';
import { parseCommand } from '../src/bot/grammar/command.ts';
import { FLAG_NAMES } from '../src/bot/grammar/flags.ts';
import { parseRequest } from '../src/bot/grammar/request.ts';
import { PACKAGE_ROOT } from '../src/settings/files.ts';
import { modeNames } from '../src/settings/modes.ts';
import { tempDir } from './support/repo.ts';

const PAGES = [
  'README.md',
  'README.zh.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(PACKAGE_ROOT, 'docs')).map((name) => `docs/${name}`),
]
  .filter((page) => page.endsWith('.md'))
  .map((page) => ({ page, text: readFileSync(join(PACKAGE_ROOT, page), 'utf8') }));

const ENV = {
  SLACK_BOT_TOKEN: 'xoxb-example',
  SLACK_APP_TOKEN: 'xapp-example',
  FEISHU_APP_ID: 'cli_0123456789abcdef',
  FEISHU_APP_SECRET: 'an-example-secret',
  ANTHROPIC_API_KEY: 'an-example-key',
  NPM_TOKEN: 'an-example-token',
  RELAY_URL: 'rediss://:an-example-password@redis.example',
};

const found = (pattern: RegExp) =>
  PAGES.flatMap(({ page, text }) => [...text.matchAll(pattern)].map(([, example = '']) => ({ page, example })));
const chat = PAGES.find(({ page }) => page === 'docs/chat.md')?.text ?? '';
const firstCells = (heading: string) =>
  [...chat.matchAll(new RegExp(`^\\| ${heading} .*\\n.*\\n((?:\\|.*\\n)+)`, 'gm'))]
    .flatMap(([, rows = '']) => rows.trim().split('\n'))
    .flatMap((row) => [...(row.split('|')[1] ?? '').matchAll(/`(.+?)`/g)].map(([, cell = '']) => cell));

test.each(found(/^ *```yaml\n([\s\S]*?)^ *```/gm))('a config in $page loads', ({ example }) => {
  expect(() => parseConfig(join(tempDir(), 'threadlane.yaml'), example, ENV)).not.toThrow();
});

test('every example request parses, and the names and flags that it starts with are read as such', () => {
  const config = parseConfig('threadlane.yaml', 'harnesses: { codemod: { type: command, command: x } }', {});
  const vocabulary = { harnesses: config.harnesses.map(({ name }) => name), modes: modeNames(config.modes) };
  const flags = firstCells('Flag').filter((flag) => !/<|--host/.test(flag));
  const requests = [
    ...found(/^@(?:threadlane|机器人) (.+?)(?: {2,}.*)?$/gm).map(({ example }) => example),
    ...found(/^threadlane run .*?"(.+?)"/gm).map(({ example }) => example),
    ...firstCells('You write'),
    ...flags.map((flag) => `${flag} go`),
  ];
  expect(requests.length).toBeGreaterThan(25);
  for (const text of requests.filter((request) => !parseCommand(request, vocabulary.harnesses))) {
    const { objective, modeWord } = parseRequest(text, vocabulary);
    const first = /^[\w-]*/.exec(objective)?.[0] ?? '';
    expect([text, first.startsWith('--') || [...vocabulary.harnesses, 'all'].includes(first)]).toEqual([text, false]);
    expect([text, modeWord !== undefined]).toEqual([text, vocabulary.modes.includes(first)]);
  }
  expect(FLAG_NAMES.filter((flag) => !chat.includes(`\`${flag}`))).toEqual([]);
  expect(firstCells('Command').filter((command) => !command.includes('<') && !parseCommand(command, []))).toEqual([]);
});

test('every link between pages leads somewhere', () => {
  const broken = found(/\]\((?!https?:)([^)]+)\)/g).filter(({ page, example }) => {
    const [path, anchor] = example.split('#');
    const file = path ? join(PACKAGE_ROOT, dirname(page), path) : join(PACKAGE_ROOT, page);
    if (!existsSync(file) || !anchor) return !existsSync(file);
    const headings = [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title = '']) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
    return !headings.includes(anchor);
  });
  expect(broken).toEqual([]);
});
