import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { failureOf } from '../model/failure.ts';
import type { HostEnvironment } from '../process/environment.ts';
import { readToEnd } from '../process/read.ts';
import { withDeadline } from '../util/timers.ts';
import { DOCTOR, SandboxFailure } from './programs.ts';
import { Sandbox } from './sandbox.ts';

const DEADLINE = { ms: 60_000, late: new Error('the probe did not end') };
const SECRET = 'not-for-tasks';
const SCRIPT = ': >inside; (: >../outside); read -r line <../threadlane.yaml; echo "$line"';

/** Runs a command in a real sandbox, on scratch files. It resolves with nothing if the sandbox starts and holds. */
export async function probeSandbox(hostEnv: HostEnvironment): Promise<{ detail: string; remedy?: string } | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'threadlane-probe-'));
  const config = { file: join(folder, 'threadlane.yaml'), dataDir: join(folder, 'data'), secrets: [], workspaces: [] };
  const settings = { allowDomains: [], allowWrite: [], denyRead: [] };
  const sandbox = new Sandbox({ config, settings, hostEnv, workspace: 'probe', task: 'probe' });
  try {
    const directory = join(folder, 'lane');
    await Promise.all([mkdir(directory), writeFile(config.file, `${SECRET}\n`)]);
    const output = await run(sandbox, directory);
    if (!existsSync(join(directory, 'inside'))) throw new SandboxFailure('a command could not write its own folder');
    if (existsSync(join(folder, 'outside'))) throw new SandboxFailure('a command could write outside its folder');
    if (output.includes(SECRET)) throw new SandboxFailure('a command could read a hidden file');
    return undefined;
  } catch (error) {
    const { detail = '', remedy } = failureOf(error, 'sandbox_failed');
    return { detail, remedy: remedy === DOCTOR ? undefined : remedy };
  } finally {
    await sandbox.close();
    await rm(folder, { recursive: true, force: true });
  }
}

async function run(sandbox: Sandbox, directory: string): Promise<string[]> {
  const confinement = sandbox.confine({ directory, isWritable: true });
  const spec = { command: ['/bin/sh', '-c', SCRIPT], directory, env: {}, mergeStderr: false, onStart: () => {} };
  const output: string[] = [];
  await withDeadline(DEADLINE, (signal) =>
    readToEnd(confinement.start(spec, undefined), signal, (line) => output.push(line)),
  );
  if (confinement.failure) throw confinement.failure;
  return output;
}
