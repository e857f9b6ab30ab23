import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Child } from '../../src/ports/harness.ts';
import { ProcessTree, type TreeOptions } from '../../src/process/tree.ts';

export function scratchDirectory(): string {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'threadlane-')));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** A tree that sees nothing of the real environment but PATH, and is stopped when the test ends. */
export function newTree(options: Partial<TreeOptions> = {}): ProcessTree {
  const tree = new ProcessTree({
    purpose: 'harness',
    marker: randomUUID(),
    hostEnv: { PATH: process.env.PATH },
    secrets: [],
    ...options,
    directory: options.directory ?? scratchDirectory(),
  });
  onTestFinished(async () => void (await tree.stop()));
  return tree;
}

export function node(source: string): string[] {
  return [process.execPath, '-e', source];
}

export async function linesOf(child: Child): Promise<string[]> {
  const lines: string[] = [];
  for await (const line of child.lines) lines.push(line);
  return lines;
}

export async function firstLine(child: Child): Promise<string> {
  for await (const line of child.lines) return line;
  throw new Error(`It printed nothing: ${JSON.stringify(await child.exit)}`);
}

/** Asks the system, not the code under test. */
export function isAlive(pid: number): boolean {
  // A minimal Linux has no `ps`.
  if (process.platform === 'linux') {
    return /^State:\s+[^ZX\s]/m.test(spawnSync('cat', [`/proc/${pid}/status`], { encoding: 'utf8' }).stdout);
  }
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}
