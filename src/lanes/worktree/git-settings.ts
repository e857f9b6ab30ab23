import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { recordsOf } from '../../git/git.ts';
import { filterAsync, ifPresent, readable } from '../../git/paths.ts';
import { writeAtomically } from '../../util/atomic-write.ts';
import type { Context } from '../lanes.ts';
import { keysIn } from './git-crypt.ts';

/** The settings in a lane's own git directory. A new lane inherits them from the checkout. */
const LANE_FILES = ['config.worktree', 'info/sparse-checkout'];
/** The settings that every worktree of a repository shares. */
const SHARED_FILES = ['config', 'info/exclude', 'info/attributes'];
/** Git writes these keys by itself, when a branch is pushed or a worktree is given settings of its own. */
const BOOKKEEPING = /^(branch\.|extensions\.worktreeconfig$|core\.repositoryformatversion$)/;
/** With another value for one of these keys, git no longer finds the checkout. */
const VITAL_KEYS = ['core.bare', 'core.worktree'];

/** The bytes of each settings file, one character per byte. A missing file is empty. */
export type GitSettings = Record<string, string>;

/** A digest of the settings and git-crypt keys that only this lane has, or `undefined` if it has none. */
export async function laneSettingsDigest(gitDir: string): Promise<string | undefined> {
  const texts = [...Object.values(await readSettings(gitDir, LANE_FILES)), ...(await keysIn(gitDir))];
  return texts.some(Boolean) ? createHash('sha256').update(texts.join('\0')).digest('hex') : undefined;
}

export function sharedSettings({ repo }: Context): Promise<GitSettings> {
  return readSettings(repo.commonDir, SHARED_FILES);
}

/**
 * Names the shared config keys and files that differ from `before`. Only the vital keys are put back, since any other
 * change may be the user's own, made while the task ran.
 */
export async function reviewSharedSettings(context: Context, before: GitSettings): Promise<string[]> {
  const after = await sharedSettings(context);
  const files = SHARED_FILES.filter((file) => before[file] !== after[file]);
  if (!files.includes('config')) return files;
  const [old, now] = await Promise.all([parseConfig(context, before), parseConfig(context, after)]);
  const keys = [...new Set([...old.keys(), ...now.keys()])].filter(
    (key) => !BOOKKEEPING.test(key) && String(old.get(key)) !== String(now.get(key)),
  );
  for (const key of keys.filter((key) => VITAL_KEYS.includes(key))) {
    const value = old.get(key)?.at(-1);
    const change = value === undefined ? ['--unset-all', key] : ['--replace-all', key, value];
    await context.git.run(['config', '--file', join(context.repo.commonDir, 'config'), ...change]);
  }
  return [...keys, ...files.filter((file) => file !== 'config')];
}

/** The repository's hooks that have this folder's path in them, as one from `pre-commit install` in a lane does. */
export async function hooksMentioning({ repo }: Context, folder: string): Promise<string[]> {
  const hooks = join(repo.commonDir, 'hooks');
  const names = (await readdir(hooks).catch(() => [])).filter((name) => !name.endsWith('.sample'));
  return filterAsync(
    names.map((name) => join(hooks, name)),
    async (hook) => (await readFile(hook, 'utf8').catch(() => '')).includes(folder),
  );
}

/**
 * lefthook and pre-commit write the path of their program into the hooks, which every worktree shares. After an install
 * in a lane, the user's commits would run the lane's copy. This makes those hooks as an install in the checkout would.
 */
export async function repointHooks(context: Context, top: string): Promise<void> {
  for (const hook of await hooksMentioning(context, `${top}/`)) {
    await writeAtomically(hook, (await readFile(hook, 'utf8')).split(`${top}/`).join(`${context.repo.top}/`));
  }
}

async function readSettings(folder: string, files: readonly string[]): Promise<GitSettings> {
  const read = async (file: string) => [file, (await ifPresent(readFile(join(folder, file), 'latin1'))) ?? ''];
  return Object.fromEntries(await Promise.all(files.map(read)));
}

async function parseConfig({ git }: Context, { config = '' }: GitSettings): Promise<Map<string, string[]>> {
  const listing = await git.run(['config', '--file', '-', '--list', '-z'], Buffer.from(config, 'latin1'));
  const values = new Map<string, string[]>();
  for (const setting of recordsOf(readable(listing))) {
    const [key = '', ...lines] = setting.split('\n');
    values.set(key, [...(values.get(key) ?? []), lines.join('\n')]);
  }
  return values;
}
