import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ifPresent } from '../../git/paths.ts';
import { type Note, noteOn } from '../../model/note.ts';
import { messageOf } from '../../util/strings.ts';
import type { TaskRun } from '../task-run.ts';
import { outputFolder, UPLOADS, uploadFolder } from './folder.ts';
import { pointersIn } from './pointers.ts';
import { Reach, type Withheld } from './reach.ts';

/**
 * Copies what the answer points to, and whatever else is in the output folder, to where the presenter uploads it from.
 * The lane may hold other work by then. It never rejects, and the row names each file that does not go out.
 */
export async function gatherUploads(run: TaskRun): Promise<void> {
  const notes = await copyFiles(run).catch((error): Note[] => [{ code: 'upload_failed', detail: messageOf(error) }]);
  await run.note(notes);
}

async function copyFiles(run: TaskRun): Promise<Note[]> {
  const { id, answer = '', origin, workspace } = run.task;
  const { dataDir } = run.config;
  const [folder, copies] = [outputFolder(dataDir, id), uploadFolder(dataDir, id)];
  const named = [...pointersIn(answer), ...(await filesUnder(folder))];
  await rm(copies, { recursive: true, force: true });
  if (named.length === 0) return [];

  const context = origin && (await run.workspaces.context(workspace));
  const reach = new Reach(run.task, run, context);
  const paths = new Set((await Promise.all(named.map((path) => reach.find(path)))).flatMap((path) => path ?? []));
  const left: Record<Withheld | 'too_many' | 'unread', string[]> = {
    outside: [],
    hidden: [],
    copied: [],
    too_large: [],
    too_many: [],
    unread: [],
  };
  const names = new Set<string>();
  await mkdir(copies, { recursive: true, mode: 0o700 });
  for (const path of paths) {
    const name = basename(path);
    const content = names.size < UPLOADS.files ? await reach.read(path).catch(() => 'unread' as const) : 'too_many';
    if (typeof content === 'string') {
      left[content].push(content === 'too_many' ? reach.shorten(path) : name);
      continue;
    }
    const unique = names.has(name) ? `${names.size + 1}-${name}` : name;
    names.add(unique);
    await writeFile(join(copies, unique), content);
  }
  return [
    ...noteOn('upload_outside', left.outside),
    ...noteOn('upload_hidden', left.hidden),
    ...noteOn('upload_copied', left.copied),
    ...noteOn('upload_too_large', left.too_large),
    ...noteOn('upload_too_many', left.too_many),
    ...noteOn('upload_failed', left.unread),
  ];
}

async function filesUnder(folder: string): Promise<string[]> {
  const entries = (await ifPresent(readdir(folder, { withFileTypes: true }))) ?? [];
  const within = entries.map((entry) =>
    entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)],
  );
  return (await Promise.all(within)).flat().sort();
}
