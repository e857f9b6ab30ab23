import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Git } from '../../git/git.ts';
import { remotesOf } from '../../git/remotes.ts';
import { locate } from '../../git/repository.ts';
import { cleanEnvironment } from '../../process/environment.ts';
import { findProgram, foldersOf } from '../../process/paths.ts';
import { withPinnedTools } from '../../process/toolchain.ts';
import type { Config, WorkspaceSettings } from '../../settings/config.ts';
import { readText } from '../../settings/files.ts';
import { shellWord } from '../../util/format.ts';
import { messageOf } from '../../util/strings.ts';
import { checkWorkspaceVariables } from './environment.ts';
import { type Finding, fault, ok, warning } from './finding.ts';
import { tryLane } from './lane.ts';
import { checkPins } from './pins.ts';
import { askGit, terminalGitEnvironment } from './programs.ts';

export async function checkWorkspaces(config: Config, stop: AbortSignal): Promise<Finding[]> {
  if (config.workspaces.length === 0)
    return [fault('workspaces', 'there is none', 'Add one under `workspaces`, with its path.')];
  const findings: Finding[] = [];
  // One at a time, since two workspaces may be in one repository.
  for (const workspace of config.workspaces) {
    findings.push(...(await checkWorkspace(config, workspace, stop)), ...checkWorkspaceVariables(config, workspace));
  }
  return findings;
}

async function checkWorkspace(config: Config, workspace: WorkspaceSettings, stop: AbortSignal): Promise<Finding[]> {
  const { name, path, base, deliver } = workspace;
  const [check, key] = [`workspace ${name}`, `workspaces.${name}`];
  const repo = await locate(path, terminalGitEnvironment()).catch((error: Error) => error);
  if (repo instanceof Error) {
    return [fault(check, messageOf(repo), `Correct ${key}.path, or see what \`git status\` says there.`)];
  }
  if (!repo) {
    const detail = `${path} is not in a git repository, so tasks edit it directly, with no Undo`;
    return [warning(check, detail, 'Run `git init` there and commit, unless you want that.')];
  }
  const pinned = withPinnedTools(cleanEnvironment(process.env, config), join(repo.top, repo.prefix), repo.top);
  const taskPath = foldersOf(workspace.env.PATH ?? pinned.PATH);
  const remotes = await remotesOf(Git.from(path, terminalGitEnvironment()));
  // A remote's branch is fetched when a task starts, so it need not be here yet.
  const isKnown =
    base === 'checkout' ||
    remotes.some((remote) => base.startsWith(`${remote}/`)) ||
    (await askGit(path, 'rev-parse', '--verify', '--end-of-options', `${base}^{commit}`)) !== undefined;
  const problems = [
    !isKnown && fault(check, `there is no ref ${base}`, `Set ${key}.base to a branch, or to checkout.`),
    deliver.includes('pr') &&
      remotes.length === 0 &&
      fault(check, 'deliver: pr needs a remote', 'Add one with `git remote add origin <url>`.'),
    deliver.includes('pr') &&
      !findProgram('gh') &&
      warning(check, 'deliver: pr uses gh, which is not on PATH', 'Install it and run `gh auth login`.'),
    deliver.some((route) => route !== 'apply') &&
      !(await hasIdentity(path, stop)) &&
      warning(
        check,
        'git has no name and email here, so nothing can be committed to a branch',
        'Set user.name and user.email with `git config --global`.',
      ),
    ...(['setup', 'verify'] as const).map((step) => {
      const program = /^[\w.-]+(?= |$)/.exec(workspace[step] ?? '')?.[0];
      if (!program || SHELL_WORDS.includes(program) || findProgram(program, taskPath)) return false;
      return warning(check, `${step} runs ${program}, which is not on PATH`, `Install it, or change ${key}.${step}.`);
    }),
    ...(await checkPins(workspace, repo)),
    ...(await tryLane(config, workspace, repo, stop)),
  ].filter((problem) => problem !== false);
  return problems.length > 0 ? problems : [ok(check, `${path}, and a worktree of it can be made`)];
}

/** A delivery does not let git guess an identity from the machine's name, so neither does this. */
async function hasIdentity(path: string, stop: AbortSignal): Promise<boolean> {
  const git = Git.asUser(path, terminalGitEnvironment(), stop);
  return git.run(['-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT']).then(
    () => true,
    () => false,
  );
}

const SHELL_WORDS = '. [ case cd command echo eval exec exit export false for if set source test true while'.split(' ');

/** Whether the files that hold the chat credentials can reach other accounts, a commit or an agent. */
export async function checkSecrets({ file, secrets, workspaces }: Config): Promise<Finding[]> {
  const holders = [file, join(dirname(file), '.env')].filter(
    (path) => existsSync(path) && statSync(path).isFile() && secrets.some((secret) => readText(path).includes(secret)),
  );
  const findings = holders.map(async (path): Promise<Finding[]> => {
    const real = realpathSync(path);
    const isInRepository = (await askGit(dirname(real), 'rev-parse', '--is-inside-work-tree')) === 'true';
    const isExposed =
      isInRepository && (await askGit(dirname(real), 'check-ignore', '--', basename(real))) === undefined;
    const copier = workspaces.find((workspace) => workspace.copy.some((one) => resolve(workspace.path, one) === path));
    const problems = [
      isExposed &&
        fault(
          'secrets',
          `${path} holds chat credentials, and git does not ignore it`,
          'Keep them in a .env that git ignores and does not track. Replace any that were committed.',
        ),
      copier !== undefined &&
        fault(
          'secrets',
          `workspaces.${copier.name}.copy gives agents the chat credentials in ${path}`,
          'Move the config and those credentials out of the workspace.',
        ),
      (statSync(path).mode & 0o077) !== 0 &&
        warning('secrets', `other accounts can read ${path}`, `Run \`chmod 600 ${shellWord(path)}\`.`),
    ].filter((problem) => problem !== false);
    return problems.length > 0 ? problems : [ok('secrets', `${path} is private`)];
  });
  return (await Promise.all(findings)).flat();
}
