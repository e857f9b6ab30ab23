import { commitTree } from '../git/commits.ts';
import type { Context } from '../lanes/lanes.ts';
import type { LocalFiles } from '../lanes/setup/local-files.ts';
import type { Checkpoint } from '../model/origin.ts';
import { SETTINGS_FILES, SETTINGS_FOLDERS } from '../sandbox/files.ts';
import type { WorkspaceSettings } from '../settings/config.ts';
import type { TaskRun } from './task-run.ts';

/** Gemini CLI takes its service's address from a project's `.env`. */
const AGENT_SETTINGS = [...SETTINGS_FOLDERS, ...SETTINGS_FILES, '.env'];

/** `setup` and `verify` run whatever the files tell them to, so on a stranger's files they need the sandbox. */
export function mayRunCommands({ sandbox, task }: TaskRun, checkpoint = task.origin?.checkpoint): boolean {
  return !checkpoint?.isStrangers || sandbox !== undefined;
}

export type LaneSettings = Pick<WorkspaceSettings, 'copy' | 'setup'> & { local: LocalFiles };

/** The settings to set a lane up with. Where no command may run, the private files that commands need stay out too. */
export async function settingsFor(
  run: TaskRun,
  checkpoint: Checkpoint,
  settings: WorkspaceSettings,
): Promise<LaneSettings> {
  const local = run.config.localFiles;
  if (mayRunCommands(run, checkpoint)) return { ...settings, local };
  if (settings.setup || run.task.brief.verify) await run.note([{ code: 'strangers_unconfined' }]);
  return { copy: [], local: { ...local, namesOnly: true } };
}

/**
 * A stranger's commit without its settings for agents, whose hooks and servers would run as soon as a harness starts.
 * A delivery takes only the agent's change, so the branch keeps those files.
 */
export async function withoutAgentSettings(
  { git, layout }: Pick<Context, 'git' | 'layout'>,
  commit: string,
): Promise<string> {
  const entries = await git.records(['ls-tree', '-r', '-z', '--full-tree', commit]);
  const partsOf = (entry: string): string[] =>
    entry
      .slice(entry.indexOf('\t') + 1)
      .toLowerCase()
      .split('/');
  const kept = entries.filter((entry) => !partsOf(entry).some((part) => AGENT_SETTINGS.includes(part)));
  if (kept.length === entries.length) return commit;
  const tree = await layout.withTempIndex(git, kept, (index) => index.line(['write-tree']));
  return commitTree(git, tree, commit, 'Leave out the settings for agents');
}
