import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import type { IntegrateRequest } from '../../src/lanes/integrate/integrate.ts';
import type { Entry } from '../../src/lanes/integrate/journal.ts';
import { compiled } from '../support/compile.ts';
import { artifactOf, remove, type World, world } from './setup.ts';

const project = fileURLToPath(new URL('../..', import.meta.url));
// A process that is to be killed has to be a real one.
const modules = [await compiled('src/lanes/lanes.ts'), await compiled('src/lanes/integrate/integrate.ts')];

interface Interruption {
  method: 'integrate' | 'undo' | 'recover';
  args: unknown[];
  at: number;
  action?: 'kill' | 'fail' | 'save';
}

async function interrupt({ options, repo }: World, plan: Interruption): Promise<{ killed: boolean; output: string }> {
  const argument = { modules, options, env: options.gitEnv(), repo, action: 'kill', ...plan };
  const script = join(project, 'test/lanes/interrupted.mjs');
  const { signal, stdout, stderr } = await execa(process.execPath, [script, JSON.stringify(argument)], {
    reject: false,
  });
  return { killed: signal === 'SIGKILL', output: stdout || stderr };
}

/** A change with an edit, an addition in a new folder, and a folder that becomes a file. */
async function scene(): Promise<[World, IntegrateRequest]> {
  const w = await world({ 'swap/old': 'old', z: 'committed' });
  await w.user.write('z', 'uncommitted');
  const request = await artifactOf(w, async (lane) => {
    await remove(lane, 'swap');
    for (const path of ['new/file', 'swap', 'z']) await lane.write(path, 'agent');
  });
  return [w, request];
}

/** The write that marks the journal as applied comes last, when every file is in place. */
const lastWrite = 11;

test.each(['integrate', 'undo'] as const)('a kill at any write of an %s is rolled back', async (method) => {
  const [w, integration] = await scene();
  if (method === 'undo') await w.lanes.integrate(w.repo, integration);
  const look = async (): Promise<unknown[]> => [await w.user.state(), await readdir(w.user.path)];
  const before = await look();
  const seen = new Set<string>();

  for (let at = 1; ; at++) {
    const id = `attempt-${at}`;
    const args = method === 'undo' ? [id, integration.id] : [{ ...integration, id }];
    const { killed } = await interrupt(w, { method, args, at });
    const left = await look();
    seen.add(JSON.stringify(left));
    expect(await w.lanes.recover(w.repo, id)).toEqual({ applied: !killed, leftAlone: [] });
    expect(await look()).toEqual(killed ? before : left);
    if (!killed) break;
  }
  expect(seen.size).toBeGreaterThan(5);
});

test('a recovery that is killed is finished by the next, and the id can then be used again', async () => {
  const [w, request] = await scene();
  const before = await w.user.state();
  await interrupt(w, { method: 'integrate', args: [request], at: lastWrite });
  expect(await w.user.read('z')).toBe('agent');
  for (const at of [2, 4]) {
    expect(await interrupt(w, { method: 'recover', args: [request.id], at })).toMatchObject({ killed: true });
  }
  expect(await w.lanes.recover(w.repo, request.id)).toEqual({ applied: false, leftAlone: [] });
  expect(await w.user.state()).toEqual(before);
  expect(await w.lanes.integrate(w.repo, request)).toMatchObject({ outcome: 'applied' });
});

test('files edited after the kill are left alone and named, each time it is asked', async () => {
  const [w, request] = await scene();
  await interrupt(w, { method: 'integrate', args: [request], at: lastWrite });
  await w.user.write('new/file', 'edited since');
  const recovery = { applied: false, leftAlone: ['new/file'] };
  expect(await w.lanes.recover(w.repo, request.id)).toEqual(recovery);
  expect(await w.lanes.recover(w.repo, request.id)).toEqual(recovery);
  const contents = await Promise.all(['new/file', 'swap/old', 'z'].map(w.user.read));
  expect(contents).toEqual(['edited since', 'old', 'uncommitted']);
});

test('a save in the middle of the writes stays, and the rest is rolled back', async () => {
  const [w, request] = await scene();
  const before = await w.user.state();
  const { output } = await interrupt(w, { method: 'integrate', args: [request], at: 5, action: 'save' });
  expect(JSON.parse(output)).toEqual({ outcome: 'refused', reason: 'changed_meanwhile', files: ['z'] });
  expect(await w.user.state()).toEqual({ ...before, files: { ...before.files, z: expect.stringMatching(/ saved$/) } });
});

test('a write that fails is rolled back at once', async () => {
  const [w, request] = await scene();
  const before = await w.user.state();
  const { output } = await interrupt(w, { method: 'integrate', args: [request], at: lastWrite - 1, action: 'fail' });
  expect(output).toContain('no space left');
  expect(await w.user.state()).toEqual(before);
});

test('a journal of the first release, with a file for each content, is rolled back and undone', async () => {
  for (const state of ['applying', 'applied']) {
    const [w, request] = await scene();
    const before = await w.user.state();
    await w.lanes.integrate(w.repo, request);
    const folder = join(w.options.root, 'journals', request.id);
    const entry: Entry = JSON.parse(await readFile(join(folder, 'journal.json'), 'utf8'));
    const pack = await readFile(join(folder, 'pack'));
    for (const side of entry.steps.flatMap((step) => [step.before ?? [], step.after ?? []].flat())) {
      const [start = 0, length = 0] = side.packed ?? [];
      await writeFile(join(folder, side.hash), pack.subarray(start, start + length));
      side.packed = undefined;
    }
    await rm(join(folder, 'pack'));
    await writeFile(join(folder, 'journal.json'), JSON.stringify({ ...entry, version: 1, state }));
    if (state === 'applying') await w.user.write(`new/.threadlane-${request.id}.tmp`, 'half a draft');
    await (state === 'applying' ? w.lanes.recover(w.repo, request.id) : w.lanes.undo(w.repo, 'undo', request.id));
    expect(await w.user.state()).toEqual(before);
  }
});

test('a change of hundreds of files, small and large, is rolled back after a kill, then integrated and undone', async () => {
  const paths = Array.from({ length: 300 }, (_, at) => `many/${at % 3}/${at}`);
  const large = (word: string): string => `${word}\n`.repeat(100_000);
  const w = await world({ large: large('old'), ...Object.fromEntries(paths.slice(150).map((path) => [path, path])) });
  const request = await artifactOf(w, async (lane) => {
    await lane.write('large', large('new'));
    for (const path of paths) await lane.write(path, `agent ${path}`);
  });
  const before = await w.user.state();
  expect(await interrupt(w, { method: 'integrate', args: [request], at: 450 })).toMatchObject({ killed: true });
  expect(await w.user.read('large')).toBe(large('new'));
  expect(await w.lanes.recover(w.repo, request.id)).toEqual({ applied: false, leftAlone: [] });
  expect(await w.user.state()).toEqual(before);

  await w.lanes.integrate(w.repo, request);
  expect(await Promise.all(paths.map(w.user.read))).toEqual(paths.map((path) => `agent ${path}`));
  await w.lanes.undo(w.repo, 'undo', request.id);
  expect(await w.user.state()).toEqual(before);
});

test('large files are drafted one at a time, so that a disk needs room for only one more', async () => {
  const paths = ['a', 'b', 'c'];
  const w = await world(Object.fromEntries(paths.map((path) => [path, 'old\n'])));
  const request = await artifactOf(w, async (lane) => {
    for (const path of paths) await lane.write(path, `${path}\n`.repeat(200_000));
  });
  expect(await interrupt(w, { method: 'integrate', args: [request], at: 6 })).toMatchObject({ killed: true });
  expect((await readdir(w.repo.top)).filter((name) => name.endsWith('.tmp'))).toHaveLength(1);
});

test('a journal from another version is refused, not guessed at', async () => {
  const [w, request] = await scene();
  await w.lanes.integrate(w.repo, request);
  const file = join(w.options.root, 'journals', request.id, 'journal.json');
  await writeFile(file, JSON.stringify({ ...JSON.parse(await readFile(file, 'utf8')), version: 3 }));
  await expect(w.lanes.recover(w.repo, request.id)).rejects.toThrow('newer version');
});
