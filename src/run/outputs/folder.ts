import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { TaskRun } from '../task-run.ts';

/** The most that one task uploads, and the largest file. Feishu takes no larger picture. */
export const UPLOADS = { files: 10, bytes: 10 * 1024 * 1024 };

/** Where an agent leaves pictures and files for people. It lies outside every lane, so none can enter an artifact. */
export function outputFolder(dataDir: string, task: string): string {
  return join(dataDir, 'outputs', task);
}

/** The checked copies that wait to be uploaded. No agent is given this folder. */
export function uploadFolder(dataDir: string, task: string): string {
  return join(dataDir, 'outputs', `${task}-uploads`);
}

/** A read-only task gets none, since no harness can be held to read-only with one exception. */
export async function makeOutputFolder({ task, config }: TaskRun): Promise<string | undefined> {
  if (task.brief.permission === 'readonly') return undefined;
  const folder = outputFolder(config.dataDir, task.id);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}
