import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLane } from '../../src/lanes/worktree/lane.ts';
import { commitsMade } from '../../src/lanes/worktree/reflog.ts';
import { saveIndex } from '../../src/lanes/worktree/saved-index.ts';
import { gitEnv, type TestRepo, tempDir } from '../support/repo.ts';
import { dropRoot } from '../support/unprivileged.ts';
import { addSubmodule, lanesWith, startTask, world } from './setup.ts';

dropRoot();

const FILES = { a: 'one', 'src/b': 'two', 'docs/c': 'three', '.gitignore': 'deps\n' };
const WORK = 'printf ONE > a; rm -r docs; mkdir new deps; echo made > new/d; echo > deps/x';
/** All that an agent or a person can see of a lane. */
const LOOK = `find . -path ./.git -prune -o -printf '%p %m\\n' | sort; grep -r . --exclude=.git --exclude=.gitmodules | sort
  git status --porcelain; git ls-files -v; git rev-parse --abbrev-ref HEAD; ls "$(git rev-parse --git-dir)" | grep -E '(MERGE|PICK)_HEAD|lock' || true`;

function sh({ path }: TestRepo, script: string): string {
  return execFileSync('/bin/sh', ['-ec', script], { cwd: path, env: gitEnv, encoding: 'utf8', stdio: 'pipe' });
}

interface Story {
  /** What the agent does besides its work, and what a person does once the lane is at rest. */
  agent?: string;
  person?: string;
  /** The next task is a follow-up, or else starts from a checkout in which this has been done. */
  checkout?: string;
  hasSubmodule?: boolean;
}

/** Runs a task, and prepares its lane for the next. Resolves with what that one finds, and the git commands it took. */
async function tell({ agent = '', person = '', checkout, hasSubmodule }: Story, isIndexed: boolean) {
  const w = await world(FILES);
  if (hasSubmodule) await addSubmodule(w.user, 'library');
  const { lane, start } = await startTask(w);
  sh(lane, `${WORK}; ${agent}`);
  const { artifact } = await w.lanes.collect(w.repo, lane.path, { id: 'task', start, base: start });
  const before = sh(lane, 'git status --porcelain 2>&1');
  if (isIndexed) await saveIndex(w.lanes.context(w.repo), lane.path);
  expect(sh(lane, 'git status --porcelain 2>&1')).toBe(before);
  sh(lane, person);
  sh(w.user, checkout ?? '');
  const next = checkout ? (await w.lanes.checkpoint(w.repo, 'next')).commit : (artifact?.commit ?? '');

  const trace = join(tempDir(), 'trace');
  const traced = lanesWith({ ...w.options, gitEnv: () => ({ ...gitEnv, GIT_TRACE: trace }) });
  const { rescued, setAside, fresh } = await traced.prepare(w.repo, 'thread', next);
  const commands = [...readFileSync(trace, 'utf8').matchAll(/built-in: git ([\w-]+)/g)].map(([, name]) => name);
  rmSync(trace);
  expect(await lane.git('rev-parse', 'HEAD')).toBe(next);
  expect(await commitsMade(await openLane(w.lanes.context(w.repo), lane.path), next)).toEqual([
    { from: next, commits: [] },
  ]);
  const kept = rescued && (await w.user.git('grep', '-h', '.', rescued));
  return { found: { look: sh(lane, LOOK), kept, fresh, isSetAside: setAside !== undefined }, commands };
}

test.each<Story>([
  {},
  { agent: 'git switch -c topic; git add -A; git -c user.name=Ada -c user.email=ada@example.com commit -m Work' },
  { agent: 'chmod 555 src deps; chmod 444 a deps/x' },
  { agent: 'git add --force deps/x' },
  {
    person:
      'git add -A; git -c user.name=Ada -c user.email=ada@example.com commit -m Mine; touch "$(git rev-parse --git-dir)/index.lock"',
  },
  { checkout: 'echo more >> src/b; mkdir new; echo theirs > new/d; rm a; mkdir a; echo > a/file' },
  { checkout: ': > .gitignore' },
  { checkout: ': > .gitignore; mkdir deps; echo theirs > deps/x' },
])('an untouched lane is neither read nor checked out, and comes out the same: %j', async (story) => {
  const [quick, full] = await Promise.all([tell(story, true), tell(story, false)]);
  expect(quick.found).toEqual(full.found);
  const passes = ({ commands }: typeof quick) => commands.filter((name) => name === 'add' || name === 'checkout');
  expect([passes(quick), passes(full)]).toEqual([[], ['add', 'checkout']]);
});

test.each<Story>([
  { person: 'printf one > a' },
  { person: 'printf TWO > src/b', checkout: 'echo > other' },
  { person: 'echo mine > src/note' },
  { person: 'rm new/d' },
  { person: 'chmod +x a' },
  { person: 'mkdir empty' },
  { person: 'mkdir closed; echo mine > closed/note; chmod 000 closed' },
  { person: 'echo mine > src/note; chmod 100 src' },
  { person: 'chmod 000 .' },
  { person: 'git init -q inner; echo mine > inner/note' },
  { person: 'git rev-parse HEAD > "$(git rev-parse --git-dir)/MERGE_HEAD"' },
  { person: 'find "$(git rev-parse --git-dir)" -path "*/threadlane-index/*" -exec truncate -s 40 {} +' },
  { agent: 'git update-index --assume-unchanged src/b', person: 'echo mine > src/b' },
  { agent: 'git update-index --skip-worktree src/b', person: 'echo mine > src/b' },
  { hasSubmodule: true, person: 'echo mine > library/note' },
])('whatever was done in a lane at rest is found: %j', async (story) => {
  const [quick, full] = await Promise.all([tell(story, true), tell(story, false)]);
  expect(quick.found).toEqual(full.found);
  expect(quick.commands).toContain('checkout');
});

test('an index serves one task only, so what that task leaves read-only is opened again', async () => {
  const w = await world(FILES);
  const { lane, start } = await startTask(w);
  await saveIndex(w.lanes.context(w.repo), lane.path);
  sh(lane, 'echo > stray');
  await w.lanes.prepare(w.repo, 'thread', start);
  sh(lane, 'chmod 555 src');
  await w.lanes.prepare(w.repo, 'thread', start);
  expect(sh(lane, 'test -w src && echo open')).toBe('open\n');
});
