import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { planFor } from '../../src/delegation/scheduler.ts';
import { Git } from '../../src/git/git.ts';
import { patch } from '../../src/git/patch.ts';
import { PREPARING, withStep } from '../../src/model/progress.ts';
import { plain } from '../../src/model/text.ts';
import { lineEndingsOf, linesOf, withWholeFile } from '../../src/operator/queries/patch.ts';
import type { QueryResult } from '../../src/ports/queries.ts';
import { admit } from '../store/records.ts';
import { tempDir } from '../support/repo.ts';
import { artifactOf, briefOf, openOperatorApi, SECRET, turnOf } from './rig.ts';

const DAY = 86_400_000;
const RUNNING = { state: 'running', endedAt: undefined } as const;
const costing = (costUsd: number) => ({ runs: [{ usage: { costUsd } }] });

test('threads of every platform are listed once each, by their newest turn', async () => {
  const { ask, file, ledger } = await openOperatorApi();
  await file(turnOf('slack:a', 9000, { state: 'failed' }));
  await file(turnOf('feishu:b', 8000, { state: 'failed' }, {}));
  await file(turnOf('terminal:c', 7000, { state: 'cancelled' }));
  const live = turnOf('slack:a', 6000, RUNNING);
  await admit(ledger, live);

  const all = await ask({ kind: 'threads', limit: 3 });
  const listed = all.threads.map(({ thread, state }) => `${thread.platform} ${state}`);
  expect(listed).toEqual(['slack running', 'terminal cancelled', 'feishu succeeded']);
  expect(all).toMatchObject({ more: false, live: 1 });
  expect(await ask({ kind: 'threads', limit: 2 })).toMatchObject({ more: true, threads: { length: 2 } });
  const { turns } = await ask({ kind: 'thread', thread: live.thread });
  expect(turns.map(({ board }) => board.parts.find((part) => part.kind === 'row')?.state)).toEqual([
    'failed',
    'running',
  ]);
});

test('a thread is listed by how its last request ended, and not by a follow-up that never started', async () => {
  const { ask, file } = await openOperatorApi();
  const dropped = { group: 'later', state: 'cancelled', failure: { code: 'ahead_failed' } } as const;
  await file(turnOf('slack:a', 9000, {}, { group: 'later', state: 'failed' }));
  await file(turnOf('slack:b', 8000, { state: 'interrupted' }, dropped));
  const { threads } = await ask({ kind: 'threads', limit: 5 });
  expect(threads.map(({ state }) => state)).toEqual(['interrupted', 'failed']);
});

test('people and channels go by their names, once the platform has told them', async () => {
  const { operator, file } = await openOperatorApi();
  const decisions = [{ action: 'discard' as const, by: 'UBOB', at: 0 }];
  const turn = turnOf('slack:a', 9000, { artifact: artifactOf('discarded', { decisions }) });
  await file(turn);
  const names: Record<string, string> = { UALICE: 'Alice', UBOB: 'Bob', C1: 'shop-dev' };
  const outbox = { reply: async () => true, attach: async () => true };
  operator.chats.connect({ platform: 'slack', nameOf: async (of) => names[Object.values(of).join()] }, outbox);
  let seen: QueryResult | undefined;
  onTestFinished(operator.watch({ kind: 'thread', thread: turn.thread }, (result) => (seen = result)));
  await expect.poll(() => seen).toMatchObject({ channel: 'shop-dev', turns: [{ people: [{ person: 'Alice' }] }] });
  await expect.poll(() => JSON.stringify(seen)).toContain('{"person":"Bob"}');
});

test("a chat thread's rows have what its board leaves out: tokens, and a passing check's output", async () => {
  const { ask, file } = await openOperatorApi();
  const verification = { result: 'passed', output: '12 tests ok' } as const;
  const turn = turnOf('slack:a', 9000, { verification, runs: [{ usage: { inputTokens: 4200 } }] });
  await file(turn);
  const shown = JSON.stringify(await ask({ kind: 'thread', thread: turn.thread }));
  for (const words of ['12 tests ok', '4.2k']) expect(shown).toContain(words);
});

test('a long history is read only as far as the page or the window goes', async () => {
  const { ask, fileMany, reads } = await openOperatorApi();
  fileMany(Array.from({ length: 2500 }, (_, index) => turnOf(`slack:${Math.min(index, 60)}`, 1000 * index, {})));
  expect(await ask({ kind: 'threads', limit: 50 })).toMatchObject({ more: true, threads: { length: 50 } });
  await ask({ kind: 'queue', limit: 50 });
  expect(reads.count).toBe(51);
  expect(await ask({ kind: 'threads', limit: 70 })).toMatchObject({ more: true, threads: { length: 61 } });
  reads.count = 0;
  expect((await ask({ kind: 'spend' })).window).toEqual({ days: 30, turns: 2000, cut: true });
  expect(reads.count).toBe(2001);
});

test('spend keeps unknown costs apart, and an artifact counts once with its follow-ups', async () => {
  const { ask, file } = await openOperatorApi();
  const superseded = (as: 'rival' | 'follow_up') => artifactOf('superseded', { supersededBy: { task: 'x', as } });
  await file(turnOf('slack:old', 31 * DAY, costing(100)));
  await file(turnOf('slack:a', 9000, { ...costing(1), artifact: superseded('follow_up') }, { state: 'failed' }));
  const rival = { harness: 'bee', artifact: superseded('rival') };
  await file(turnOf('slack:a', 8000, { ...costing(0.5), artifact: artifactOf('integrated') }, rival));
  const { harnesses, window } = await ask({ kind: 'spend' });
  expect(window).toEqual({ days: 30, turns: 2, cut: false });
  expect(harnesses).toMatchObject([
    { harness: 'ant', tasks: 3, succeeded: 2, spend: { usd: 1.5, known: 2, unknown: 1 }, artifacts: 1, integrated: 1 },
    { harness: 'bee', spend: { known: 0, unknown: 1 }, artifacts: 1, integrated: 0 },
  ]);
});

test('the queue is pushed as it changes, and nothing is heard once nobody watches', async () => {
  const { operator, ledger, progress, file } = await openOperatorApi();
  const pending = { artifact: artifactOf('pending') };
  await file(turnOf('slack:a', 9000, pending, pending));
  const [subscribe, heard] = [ledger.subscribe.bind(ledger), vi.fn()];
  ledger.subscribe = (listener) => subscribe(heard.mockImplementation(listener));
  let seen: QueryResult | undefined;
  const stop = operator.watch({ kind: 'queue', limit: 1 }, (result) => (seen = result));
  await expect.poll(() => seen).toMatchObject({ running: [], pending: { length: 1 }, more: true });

  await admit(ledger, turnOf('feishu:b', 0, { ...RUNNING, id: 'r2unn' }, { state: 'queued' }));
  await expect.poll(() => seen).toMatchObject({ slots: { busy: 1 }, running: { length: 1 }, queued: { length: 1 } });
  progress.setActivity('r2unn', withStep(PREPARING, { kind: 'tool', text: 'Bash: make' }));
  await expect.poll(() => JSON.stringify(seen)).toContain('Bash: make');
  stop();
  await admit(ledger, turnOf('feishu:c', 0, { state: 'queued' }));
  expect(heard).toHaveBeenCalledTimes(1);
});

test('queued tasks are listed as they will start, and only one is next', async () => {
  const { ask, ledger, progress, config } = await openOperatorApi();
  config.limits.concurrent = 1;
  const queued = (id: string) => ({ id, state: 'queued', startedAt: undefined, endedAt: undefined }) as const;
  await admit(ledger, turnOf('slack:a', 9000, RUNNING, queued('a2two')));
  await admit(ledger, turnOf('slack:b', 8000, queued('b1one'), queued('b2two')));
  await admit(ledger, turnOf('slack:c', 7000, queued('c1one')));
  progress.setWaits(planFor(ledger.live(), config, () => true).waits);
  const rows = (await ask({ kind: 'queue', limit: 5 })).queued.map(({ row }) => row);
  expect(rows.map(({ id }) => id)).toEqual(['b1one', 'c1one', 'a2two', 'b2two']);
  const places = rows.map(({ details }) => /next|number \d/.exec(plain(details.map(({ text }) => text)))?.[0]);
  expect(places).toEqual(['next', 'number 2', 'number 3', 'number 4']);
});

test('a candidate is its newest artifact, at the cost of all that led to it', async () => {
  const { ask, file } = await openOperatorApi();
  const artifact = artifactOf('superseded', { supersededBy: { task: 'm2end', as: 'follow_up' } });
  const failing = { id: 'f2ail', artifact, verification: { result: 'failed', output: '' }, ...costing(1) } as const;
  const first = turnOf('slack:a', 9000, failing, { id: 'r2val', harness: 'bee', artifact: artifactOf('pending') });
  await file(first);
  const origin = {
    checkpoint: { commit: 'c' },
    ancestors: [{ task: 'f2ail', group: first.id, commit: 'c' }],
    worktree: '',
  };
  const verification = { result: 'passed', output: '' } as const;
  await file(
    turnOf('slack:a', 4000, { id: 'm2end', origin, artifact: artifactOf('pending'), verification, ...costing(2) }),
  );
  for (const task of ['f2ail', 'm2end', 'r2val']) {
    const { candidates } = await ask({ kind: 'compare', task });
    expect(candidates).toMatchObject([
      { row: { id: 'm2end' }, verify: 'passed', costUsd: 3, ms: 8000 },
      { row: { id: 'r2val' } },
    ]);
  }
  const { candidates } = await ask({ kind: 'diff', task: 'r2val', file: 0, page: 0 });
  expect(candidates.map(({ id }) => id)).toEqual(['m2end', 'r2val']);
});

test('candidates include a retry in a later turn, and no other request', async () => {
  const { ask, file } = await openOperatorApi();
  const verification = { result: 'passed', output: '' } as const;
  const first = turnOf('slack:a', 9000, { id: 'f2rst', verification, ...costing(0.2) }, { state: 'failed' });
  await file(first);
  await file(turnOf('slack:a', 8000, { harness: 'bee', group: first.id }, { harness: 'cat' }));
  const { candidates } = await ask({ kind: 'compare', task: 'f2rst' });
  expect(candidates.map(({ harness, verify, ms, costUsd }) => [harness, verify, ms, costUsd])).toEqual([
    ['ant', 'passed', 4000, 0.2],
    ['ant', undefined, 4000, undefined],
    ['bee', undefined, 4000, undefined],
  ]);
});

test('a long diff and a long transcript come in pages that lose nothing', async () => {
  const { ask, file, texts } = await openOperatorApi();
  await file(turnOf('slack:a', 9000, { id: 'l2ong', artifact: artifactOf('pending') }));
  texts.patch = `diff --git a/a.txt b/a.txt\n@@ -0,0 +1,1500 @@\n${'+x\n'.repeat(1500)}`;
  const last = await ask({ kind: 'diff', task: 'l2ong', file: 7, page: 7 });
  expect([last.file, last.page, last.pages, last.lines.length, last.lines.at(-1)?.after]).toEqual([0, 1, 2, 501, 1500]);

  texts.transcript = `${'a step\n'.repeat(10_000)}${'y'.repeat(130_000)}\nthe end\n`;
  const { pages, text } = await ask({ kind: 'transcript', task: 'l2ong' });
  expect(text).toContain('the end');
  const all = Array.from({ length: pages }, (_, page) => ask({ kind: 'transcript', task: 'l2ong', page }));
  expect((await Promise.all(all)).map((part) => part.text).join('')).toBe(texts.transcript);
});

test('a line is not taken for a heading, whatever it holds', () => {
  const tricky = 'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -4,2 +4,2 @@\n same\n--- x\n+y\rdiff --git z\n';
  expect(linesOf(tricky).slice(1)).toEqual([
    { kind: 'context', text: 'same', before: 4, after: 4 },
    { kind: 'removed', text: '-- x', before: 5 },
    { kind: 'added', text: 'y\rdiff --git z', after: 5 },
  ]);
});

test('renames, modes, binary files, links and a missing last newline are each told for what they are', async () => {
  const folder = tempDir();
  const env = { PATH: process.env.PATH ?? '', HOME: folder };
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, encoding: 'utf8', env });
  const write = (files: Record<string, string>) => {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  };
  git('init', '--quiet');
  write({ binary: '\0a', crlf: 'a\nb\n', gone: 'g\n', link: 'text\n', mode: 'm\n', old: 'moved\n', tail: 'a' });
  git('add', '.');
  const before = git('write-tree').trim();
  write({ binary: '\0b', crlf: 'a\r\nb\r\n', tail: 'b' });
  for (const name of ['gone', 'link']) rmSync(join(folder, name));
  symlinkSync('mode', join(folder, 'link'));
  chmodSync(join(folder, 'mode'), 0o755);
  git('mv', 'old', 'renamed');
  git('add', '.');

  const files = await patch(Git.from(folder, env), before, git('write-tree').trim());
  const sections = files.map(({ section = '' }) => section);
  expect(files.map(({ facts }) => facts)).toEqual([
    { status: 'modified', kind: 'binary' },
    { status: 'modified', kind: 'text' },
    { status: 'deleted', kind: 'text' },
    { status: 'modified', kind: 'link', modes: ['100644', '120000'] },
    { status: 'modified', kind: 'text', modes: ['100644', '100755'] },
    { status: 'renamed', kind: 'text', from: 'old' },
    { status: 'modified', kind: 'text' },
  ]);
  expect(sections.flatMap((section, index) => (lineEndingsOf(linesOf(section)) === 'CRLF' ? index : []))).toEqual([1]);
  expect(linesOf(sections.at(-1) ?? '').slice(1)).toEqual([
    { kind: 'removed', text: 'a', before: 1, unended: true },
    { kind: 'added', text: 'b', after: 1, unended: true },
  ]);
});

test('a whole file has every line once, with its number on each side', () => {
  const lines = linesOf('diff --git a/a b/a\n@@ -2,2 +2,1 @@\n-b\n c\n@@ -5,1 +4,3 @@\n e\n+x\n+y\n');
  const whole = withWholeFile(lines, 'a\nc\nd\ne\nx\ny\nf\n');
  expect(whole.map(({ before = '-', after = '-', text }) => `${before}${after}${text}`).join(' ')).toBe(
    '11a 2-b 32c 43d 54e -5x -6y 67f',
  );
});

test('every answer but the lines of a diff is masked, even where it is cut, and in the language of the config', async () => {
  const { ask, file, texts } = await openOperatorApi('zh');
  const brief = briefOf(`${'x'.repeat(190)} ${SECRET}`);
  const turn = turnOf('slack:a', 9000, { id: 's2cre', brief, answer: SECRET, artifact: artifactOf('pending') });
  await file(turn);
  Object.assign(texts, { patch: `diff --git a/a b/a\n@@ -0,0 +1 @@\n+${SECRET}\n`, transcript: SECRET });
  const task = 's2cre';
  const results = await Promise.all([
    ask({ kind: 'threads', limit: 5 }),
    ask({ kind: 'thread', thread: turn.thread }),
    ask({ kind: 'queue', limit: 5 }),
    ask({ kind: 'compare', task }),
    ask({ kind: 'transcript', task }),
  ]);
  const { lines, ...aroundTheDiff } = await ask({ kind: 'diff', task, file: 0, page: 0 });
  expect(lines.at(-1)?.text).toBe(SECRET);
  for (const result of [...results, aroundTheDiff]) {
    expect(JSON.stringify(result), result.kind).toContain('[secret]');
    expect(JSON.stringify(result), result.kind).not.toContain('hunter');
  }
  expect(plain(results[2].pending[0]?.row.buttons[0]?.label ?? '')).toMatch(/^\p{sc=Han}+$/u);
});

test('what is not there, and a press that is refused, say why', async () => {
  const { ask, file, operator } = await openOperatorApi();
  await file(turnOf('slack:a', 9000, { id: 'p2run' }));
  expect(JSON.stringify(await ask({ kind: 'transcript', task: 'p2run' }))).toContain('no longer kept');
  expect(await ask({ kind: 'compare', task: 'n2one' })).toMatchObject({ kind: 'unavailable' });
  const refusals = { 'integrate n2one': 'There is no task', 'cancel-turn x': 'ended already', fly: 'does not know' };
  for (const [action, why] of Object.entries(refusals)) {
    const { ok, view } = await operator.press({ id: 'click', action });
    expect([ok, plain(view?.summary ?? '')]).toEqual([false, expect.stringContaining(why)]);
  }
});
