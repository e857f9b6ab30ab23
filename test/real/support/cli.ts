import { mkdirSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import type { Harness, HarnessSetup } from '../../../src/ports/harness.ts';
import { tempDir } from '../../support/repo.ts';
import type { Dialect, Reply } from './dialects/dialect.ts';
import type { Model } from './model.ts';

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
  create(setup: HarnessSetup): Harness;
  /** Call it inside a test. */
  setup(model: Pick<Model, 'url'>): RealSetup;
  /** Creates a file. The path may be relative. */
  write(path: string, content: string): Reply;
  /** `beyondSandbox` is for a CLI whose model has to say that a command needs approval. */
  shell(command: string, options?: { beyondSandbox?: boolean }): Reply;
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
