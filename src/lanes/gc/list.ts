import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifPresent } from '../../git/paths.ts';
import type { Context } from '../context.ts';
import type { Layout } from '../layout.ts';
import type { HeldFolder, HeldRef } from '../types.ts';

/** This installation's refs in a repository. */
export async function heldRefs({ git, layout }: Context): Promise<HeldRef[]> {
  const listing = await git.line(['for-each-ref', '--format=%(objectname) %(refname)', layout.refs]);
  return [...listing.matchAll(/^(\w+) (.+\/([^/\n]+)\/([^/\n]+))$/gm)].map(
    ([, commit = '', name = '', kind = '', id = '']) => ({ name, kind, id, commit }),
  );
}

/** One that is still `applying` is the only way back for a checkout that is half written. */
export async function finishedJournals(layout: Layout): Promise<HeldFolder[]> {
  const finished: HeldFolder[] = [];
  for (const journal of await foldersIn(await layout.area('journals'))) {
    const text = await ifPresent(readFile(join(journal.path, 'journal.json'), 'utf8'));
    if (text === undefined || /"state":"(applied|rolled_back)"/.test(text)) finished.push(journal);
  }
  return finished;
}

export async function foldersIn(parent: string): Promise<HeldFolder[]> {
  return ((await ifPresent(readdir(parent))) ?? []).map((id) => ({ id, path: join(parent, id) }));
}
