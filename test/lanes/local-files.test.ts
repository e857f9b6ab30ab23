import { existsSync } from 'node:fs';
import { readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { makeRepo, repoAt, tempDir } from '../support/repo.ts';
import { remove, type World, world, worldAround } from './setup.ts';

async function enter({ user, lanes, repo }: World, settings: object = {}) {
  const { localFiles } = parseConfig(join(user.path, 'bot.yaml'), JSON.stringify(settings), {});
  const { commit: start } = await lanes.checkpoint(repo, 'task');
  const { top } = await lanes.prepare(repo, 'thread', start);
  const { notCopied } = await lanes.provision(repo, top, { start, copy: [], local: localFiles });
  const lane = repoAt(top);
  return {
    lane,
    notCopied,
    copied: (await lane.git('ls-files', '--others', '-z')).split('\0').slice(0, -1),
    collect: () => lanes.collect(repo, top, { id: 'task', start, base: start }),
  };
}

test("the agents' ignored files reach a lane, from above the workspace too, and stay out of the artifact", async () => {
  const ignore = 'CLAUDE.local.md\n.claude/\n.mcp.json\n.nvmrc\nvendor/\nnode_modules\n.env\nprivate.md\n';
  const w = await worldAround(await makeRepo({ '.gitignore': ignore, 'äpp/a': '', '.codex/rules/ours': '' }), 'äpp');
  const wanted = ['.claude/rules/a.md', '.codex/rules/private.md', '.mcp.json', '.nvmrc', 'äpp/CLAUDE.local.md'];
  const others = ['.claude/worktrees/x/CLAUDE.md', '.claude/skills/s/node_modules/x', 'vendor/x/AGENTS.md', '.env'];
  for (const path of [...wanted, ...others]) await w.user.write(path, `in ${path}`);
  const { lane, copied, notCopied, collect } = await enter(w);
  expect({ copied, notCopied }).toEqual({ copied: wanted, notCopied: [] });

  await lane.git('add', '--force', '.');
  await lane.write('servers.json', 'in .mcp.json');
  await lane.write('AGENTS.md', 'in äpp/CLAUDE.local.md');
  expect((await collect()).artifact?.files.map(({ path }) => path)).toEqual(['AGENTS.md']);

  await remove(w.user, '.claude');
  await w.user.write('.mcp.json', 'newer');
  const next = await enter(w);
  expect([next.copied, await next.lane.read('.mcp.json')]).toEqual([wanted.slice(1), 'newer']);
});

test('a link leads to the same shared file, or to the same place in the lane', async () => {
  const w = await world({ '.gitignore': 'CLAUDE*.md\n.claude\n.mcp.json\nmine/\n', 'AGENTS.md': 'ours' });
  const shared = repoAt(tempDir());
  await shared.write('skills/one/SKILL.md', 'skill');
  await w.user.write('mine/notes', 'notes');
  const links = {
    '.claude': shared.path,
    'CLAUDE.md': join(w.user.path, 'AGENTS.md'),
    'CLAUDE.local.md': 'mine/notes',
  };
  for (const [path, target] of Object.entries({ ...links, '.mcp.json': 'nowhere' })) {
    await symlink(target, join(w.user.path, path));
  }
  const { lane, notCopied, collect } = await enter(w);
  expect(await lane.read('.claude/skills/one/SKILL.md')).toBe('skill');
  expect(await readlink(join(lane.path, 'CLAUDE.md'))).toBe('AGENTS.md');
  expect([await lane.read('CLAUDE.local.md'), notCopied]).toEqual(['notes', ['.mcp.json']]);
  expect((await collect()).artifact).toBeUndefined();
  await w.lanes.remove(w.repo, lane.path);
  expect(await shared.read('skills/one/SKILL.md')).toBe('skill');
});

test('.worktreeinclude is read as a .gitignore, for ignored files only', async () => {
  const w = await world({
    '.gitignore': '.env*\ncerts/\nnode_modules/\n*.log\n',
    '.worktreeinclude': '# secrets\n.env*\n!.env.production\n*.pem\ndraft\n',
  });
  const wanted = ['.env', 'api/.env.local', 'certs/dev.pem'];
  const others = ['.env.production', 'certs/README', 'node_modules/x/.env', 'a.log'];
  for (const path of [...wanted, ...others, 'draft']) await w.user.write(path, `in ${path}`);
  const { lane, copied, collect } = await enter(w);
  expect(copied).toEqual(wanted);
  await lane.write('draft', 'edited');
  expect((await collect()).artifact?.files.map(({ path }) => path)).toEqual(['draft']);
});

test('.worktreeinclude cannot give an agent the chat credentials', async () => {
  const w = await world({ '.gitignore': '.env\nbot.yaml\n', '.worktreeinclude': '*\n' });
  await w.user.write('.env', 'BOT=xoxb-dummy-token');
  await w.user.write('bot.yaml', '');
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
  const { lane, notCopied } = await enter(w, { slack: { botToken: '${BOT}', appToken: 'xapp-dummy-token' } });
  expect([notCopied, existsSync(join(lane.path, '.env'))]).toEqual([['.env', 'bot.yaml'], false]);
});
