import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import type { Harness, HarnessSetup, Job, JobFile } from '../../../src/ports/harness.ts';
import { runJob } from '../../adapters/harness/rig.ts';
import { makeRepo, tempDir } from '../../support/repo.ts';
import type { Dialect, Failure, Reply } from './dialects/dialect.ts';
import { type Model, type Script, startModel } from './model.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** It serves as a `HarnessSetup`, and as an entry of `harnesses` in a config. */
export interface RealSetup {
  command: string[];
  args: string[];
  env: Record<string, string> & { HOME: string };
}

/** A pinned agent CLI, and how to script its model. */
export interface RealCli {
  name: string;
  version: string;
  dialect: Dialect;
  /** It reads a further message only when its turn is over. */
  steersBetweenTurns?: boolean;
  create(setup: HarnessSetup): Harness;
  /** Call it inside a test. */
  setup(model: Pick<Model, 'url'>): RealSetup;
  /** Creates a file. The path may be relative. */
  write(path: string, content: string): Reply;
  /** `beyondSandbox` is for a CLI whose model has to say that a command needs approval. */
  shell(command: string, options?: { beyondSandbox?: boolean }): Reply;
  /** How its provider says that the context is full, and that a limit lifts only at the given time. */
  fullContext: Failure;
  longLimit(at: number): Failure;
  /** Calls a tool of an MCP server. */
  call(server: string, tool: string, input: Record<string, unknown>): Reply;
}

/** An empty home with a `tmp` in it, for the current test. It refuses to give one where there is a network. */
export function isolatedHome(): string {
  const isOnline = Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal));
  if (process.platform === 'linux' && isOnline) {
    throw new Error('An agent CLI may only run with loopback alone. Start the tests with `npm run test:real`.');
  }
  const home = tempDir();
  mkdirSync(join(home, 'tmp'));
  return home;
}

/** The CLI with a scripted model, and a worktree such as a lane. */
export async function arrangeLane(cli: RealCli, script: Script) {
  const model = await startModel(script, cli.dialect);
  const repo = await makeRepo({ 'README.md': 'Hello\n' });
  const directory = join(tempDir(), 'lane');
  await repo.git('worktree', 'add', '--detach', directory);
  const setup = cli.setup(model);
  const harness = cli.create(setup);
  const place = { directory, checkout: repo.path };
  const has = (name: string) => existsSync(join(directory, name));
  return { model, setup, harness, place, has, run: (job: Partial<Job> = {}) => runJob(harness, { ...place, ...job }) };
}

export function screenshot(): JobFile {
  const path = join(tempDir(), 'shot.png');
  writeFileSync(path, Buffer.from(PIXEL, 'base64'));
  return { path, imageType: 'image/png' };
}
