import { loadavg } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, test } from 'vitest';
import { type ChildSpec, startChild } from '../../src/process/child.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { tempDir } from '../support/repo.ts';
import { summary, timed } from './support/measure.ts';

const ROUNDS = 21;

/** A harness is confined once, so its commands are those of a shell that is inside already. */
const SCRIPTS = {
  'a set-up, check or harness': 'true',
  'one that runs 100 commands': 'for n in $(seq 100); do /bin/sh -c :; done',
  'one that writes 1,000 files': 'for n in $(seq 1000); do : > "$n"; done',
};

test('what the sandbox adds', async () => {
  const [directory, dataDir] = [tempDir(), tempDir()];
  const config = { file: join(tempDir(), 'threadlane.yaml'), dataDir, secrets: [], workspaces: [] };
  const settings = { allowDomains: [], allowWrite: [], denyRead: [] };
  const env = { PATH: process.env.PATH ?? '', HOME: tempDir() };
  const sandbox = new Sandbox({ config, settings, hostEnv: env, workspace: 'bench', task: 'bench' });
  onTestFinished(() => sandbox.close());
  const table: Record<string, string> = {
    "a task's keeper, once": summary([await timed(() => sandbox.open().ask('refusals'))]),
  };

  for (const [name, script] of Object.entries(SCRIPTS)) {
    const spec: ChildSpec = {
      command: ['/bin/sh', '-c', script],
      directory,
      env,
      mergeStderr: false,
      onStart: () => {},
    };
    const confined = async (): Promise<void> => {
      const confinement = sandbox.confine({ directory, isWritable: true });
      const { code, stderr } = await confinement.start(spec, undefined).exit;
      await confinement.finish();
      if (code !== 0) throw confinement.failure ?? new Error(stderr);
    };
    const added: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      added.push((await timed(confined)) - (await timed(() => startChild(spec).exit)));
    }
    table[`added to ${name}`] = summary(added);
  }
  console.table({ ...table, 'load average': loadavg()[0]?.toFixed(1) });
});
