import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';
import { idsOn, watching } from '../support/bot.ts';
import { type StandIn, startCheckedFeishu } from '../support/either-platform.ts';
import { makeRepo } from '../support/repo.ts';
import { claude } from './support/claude.ts';
import { startGitHub } from './support/github.ts';
import { startModel } from './support/model.ts';
import { prepareConfined } from './support/sandbox.ts';

const read = (path: string): string => readFileSync(join(PACKAGE_ROOT, path), 'utf8');
const copy = (path: string) => claude.shell(`cp ${join(PACKAGE_ROOT, 'config/demo/careful', path)} ${path}`);

/** A page's first config, and each speech of its thread as lines without the speaker. */
function shownOn(page: string) {
  const block = (kind: string): string =>
    new RegExp(`^\`\`\`${kind}\\n([^]*?)\\n\`\`\``, 'm').exec(read(page))?.[1] ?? '';
  const speeches = block('text').split('\n\n');
  return {
    config: parse(block('yaml')),
    speeches: speeches.map((speech) => speech.split('\n').map((line) => line.slice('alice  '.length))),
  };
}

/** Lines without what differs from run to run. */
function steady(lines: readonly string[]): string[] {
  const text = lines.join('\n');
  const [id = ''] = idsOn({ text });
  return text
    .replaceAll(id, 'ID')
    .replace(/ · \d+:\d\d$/m, '')
    .replaceAll('@UALICE', '@alice')
    .split('\n')
    .filter(Boolean);
}

test.each(['README.md', 'README.zh.md'])('the thread in %s is what the config on that page gives', async (page) => {
  const { config, speeches } = shownOn(page);
  const [[mention = ''] = [], row = [], [press = ''] = [], outcome = []] = speeches;
  const files = ['package.json', 'src/login.js', 'test/login.test.js'];
  const repo = await makeRepo(Object.fromEntries(files.map((path) => [path, read(`config/demo/sample/${path}`)])));
  const github = await startGitHub();
  github.actions.jobsFor = async () => [{ name: 'test', conclusion: 'SUCCESS' }];
  await repo.git('remote', 'add', 'origin', (await github.host('acme/shop', repo)).address);
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');
  // The first attempt imports a file that only the second writes.
  const answer = row.slice(1, 3).join('\n');
  const model = await startModel([copy('src/login.js'), { text: 'Done.' }, copy('src/limiter.js'), { text: answer }]);
  const feishu = config.feishu ? await startCheckedFeishu() : undefined;
  const { sandbox, language, workspaces } = config;
  const bot = await prepareConfined({
    repo,
    harnesses: { claude: claude.setup(model) },
    workspace: { ...workspaces['shop-api'], path: repo.path },
    config: {
      sandbox,
      language,
      defaults: { harness: 'claude' },
      ...(feishu && { slack: undefined, feishu: feishu.config }),
    },
    env: github.env,
  });
  await bot.start();
  const chat: StandIn = feishu ?? bot.slack;
  const { ask } = watching(chat);

  const board = await ask(mention.replace(/^@\S+ /, ''), /✓ claude/);
  const buttons = board.buttons.map((label) => `[${label}]`).join(' ');
  // The page leaves out the board's first line, which repeats the request, and its last, which has the model and the cost.
  expect(steady([...board.text.split('\n').slice(1, -1), buttons])).toEqual(steady(row));

  await chat.click(board, /\[(.+)\]/.exec(press)?.[1] ?? '');
  await expect
    .poll(() => steady(chat.replies(board.thread).map(({ text }) => text)))
    .toEqual(expect.arrayContaining(steady([...row.slice(0, 1), ...outcome])));
  expect(github.pulls).toMatchObject([{ title: 'Limit login attempts' }]);
});
