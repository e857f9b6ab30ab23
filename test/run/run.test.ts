import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createCommandHarness } from '../../adapters/harness/command/index.ts';
import { parseConfig } from '../../src/app/config.ts';
import { type ManagerOptions, openManager } from '../../src/app/manager.ts';
import type { Request } from '../../src/model/request.ts';
import type { Harness } from '../../src/ports/harness.ts';
import { ProcessTree } from '../../src/process/tree.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { openStore } from '../../src/store/store.ts';
import { gitEnv, makeRepo, tempDir } from '../support/repo.ts';

// What cannot be staged from outside the program: a process that survives SIGKILL, and a tool that hangs.

const log = { debug() {}, info() {}, warn() {}, error() {} };
const shell = (script: string) => createCommandHarness({ command: ['/bin/sh', '-c', script], args: [], env: {} });

async function arrange(harness: Harness, limits = {}, newTree?: ManagerOptions['newTree'], setup?: string) {
  const [dataDir, repo] = [tempDir(), await makeRepo({ 'a.txt': 'a\n' })];
  const settings = {
    dataDir,
    limits,
    workspaces: { shop: { path: repo.path, setup } },
    defaults: { harness: 'claude' },
  };
  const config = parseConfig(join(dataDir, 'threadlane.yaml'), JSON.stringify(settings), {});
  const store = await openStore(dataDir, log);
  const ledger = await Ledger.open(store, log);
  const harnesses = new Map([['claude', harness]]);
  const manager = await openManager({
    settings: () => config,
    ledger,
    store,
    harnesses,
    platforms: new Set(['web']),
    hostEnv: gitEnv,
    log,
    newTree,
  });
  manager.start();
  onTestFinished(() => manager.stop());
  let asked = 0;
  async function submit(id: string, request: Partial<Request> = {}) {
    const asking = {
      key: `key${asked++}`,
      thread: { platform: 'web', channel: 'local', id },
      actor: { person: 'you', admin: true },
    };
    const [task] = (await manager.admission.submit(asking, { objective: 'go', ...request })).tasks;
    return async () => (await ledger.findTask(task?.id ?? ''))?.task;
  }
  return { repo, manager, submit };
}

test('an exit that cannot be confirmed holds the slot and the lane, and the work is saved once it can', async () => {
  let unkillable = true;
  const { submit, manager } = await arrange(shell('echo more >> a.txt'), { concurrent: 1 }, (options) => {
    const tree = new ProcessTree({ ...options, hostEnv: gitEnv, secrets: [] });
    return {
      launch: tree.launch,
      remember: () => tree.remember(),
      pointersIntoLane: () => tree.pointersIntoLane(),
      stop: async () => (await tree.stop()) && !unkillable,
    };
  });
  const first = await submit('one');
  await expect.poll(first).toMatchObject({ state: 'interrupted', phase: 'working' });
  const [next, elsewhere] = [await submit('one', { fresh: true }), await submit('two')];
  await expect.poll(async () => manager.progress.wait((await next())?.id ?? '')?.why.kind).toBe('quarantine');
  expect([(await first())?.artifact, (await elsewhere())?.state]).toEqual([undefined, 'queued']);

  unkillable = false;
  await expect.poll(next).toMatchObject({ state: 'succeeded' });
  await expect.poll(elsewhere).toMatchObject({ state: 'succeeded' });
  expect(await first()).toMatchObject({ phase: 'done', artifact: { files: [{ path: 'a.txt' }] } });
});

test('a running tool is given toolIdleTimeout instead of idleTimeout', async () => {
  const hanging: Harness = {
    ...shell(''),
    run({ emit, signal }) {
      emit({ type: 'tool', id: '1', name: 'Bash', detail: 'make' });
      return new Promise((resolve) => signal.addEventListener('abort', () => resolve({ answer: '' })));
    },
  };
  const { submit } = await arrange(hanging, { idleTimeout: '100ms', toolIdleTimeout: '400ms' });
  await expect.poll(await submit('one')).toMatchObject({ state: 'timed_out', failure: { code: 'tool_timeout' } });
});

test('a lane that is slow to set up holds up no admission, and can be cancelled or time out', async () => {
  const { repo, submit, manager } = await arrange(shell('true'), { setupTimeout: '4s' });
  const started = join(tempDir(), 'started');
  await repo.git('config', 'filter.slow.smudge', `touch ${started}; while test -e ${started}; do sleep 0.1; done; cat`);
  writeFileSync(join(repo.path, '.gitattributes'), 'a.txt filter=slow\n');
  const slow = await submit('one');
  await expect.poll(() => existsSync(started)).toBe(true);
  const cancelled = await submit('two');
  await manager.cancel([(await cancelled())?.id ?? ''], 'you');
  await expect.poll(cancelled).toMatchObject({ state: 'cancelled', runs: [] });
  await expect.poll(slow).toMatchObject({ state: 'failed', failure: { code: 'setup_failed' }, runs: [] });
});

test('a set-up that times out shows the end of its output', async () => {
  const { submit } = await arrange(shell('true'), { setupTimeout: '4s' }, undefined, 'echo stuck here; sleep 60');
  const failure = { code: 'setup_failed', detail: expect.stringMatching(/^it took longer than .*\nstuck here$/) };
  await expect.poll(await submit('one')).toMatchObject({ state: 'failed', failure });
});

test('a harness that is tied to a directory resumes nothing that began elsewhere', async () => {
  const resumed: (string | undefined)[] = [];
  const tied: Harness = {
    ...shell(''),
    abilities: { ...shell('').abilities, resume: true, tiedToDirectory: true },
    async run({ emit, conversation }) {
      resumed.push(conversation);
      emit({ type: 'session', conversation: 'ours' });
      return { answer: 'Done.' };
    },
  };
  const { submit } = await arrange(tied);
  await expect.poll(await submit('one')).toMatchObject({ state: 'succeeded' });
  await expect.poll(await submit('one', { resume: 'ours' })).toMatchObject({ state: 'succeeded' });
  await expect.poll(await submit('two', { resume: 'ours' })).toMatchObject({ failure: { code: 'conversation_lost' } });
  expect(resumed).toEqual([undefined, 'ours']);
});

test('every launch says what it is for, and under which permission', async () => {
  const launches: string[] = [];
  const newTree: ManagerOptions['newTree'] = (request) => {
    // A spare's set-up works for no task.
    if (request.harness) launches.push(`${request.purpose} ${request.permission}`);
    return new ProcessTree({ ...request, hostEnv: gitEnv, secrets: [] });
  };
  const { submit } = await arrange(shell('echo more >> a.txt'), {}, newTree, 'true');
  await expect.poll(await submit('one', { verify: 'true' })).toMatchObject({ state: 'succeeded', phase: 'done' });
  expect(launches).toEqual(['setup edit', 'harness edit', 'verify edit']);
});
