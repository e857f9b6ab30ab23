import { isUtf8 } from 'node:buffer';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifPresent } from '../git/paths.ts';
import type { Task } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';
import type { Attachment } from '../model/view.ts';
import { uploadFolder } from '../run/outputs/folder.ts';
import type { Outbox } from './outbox/outbox.ts';

/** Text stays text, so that a platform can preview it. */
export function attachmentOf(name: string, content: Buffer): Attachment {
  const isText = isUtf8(content) && !content.includes(0);
  return isText
    ? { name, content: content.toString() }
    : { name, content: content.toString('base64'), encoding: 'base64' };
}

/**
 * Uploads the files that were gathered for a task, and resolves with whether it is done. Each copy is removed once it has
 * been sent, so that a restart goes on with the rest.
 */
export async function uploadFiles(
  sink: Pick<Outbox, 'attach'>,
  dataDir: string,
  turn: Turn,
  task: Task,
): Promise<boolean> {
  const folder = uploadFolder(dataDir, task.id);
  const prefix = turn.tasks.length > 1 ? `${task.harness}-${task.id}-` : '';
  for (const name of (await ifPresent(readdir(folder)))?.sort() ?? []) {
    const file = attachmentOf(prefix + name, await readFile(join(folder, name)));
    if (!(await sink.attach(turn.thread, `upload:${task.id}:${name}`, file))) return false;
    await rm(join(folder, name));
  }
  return true;
}
