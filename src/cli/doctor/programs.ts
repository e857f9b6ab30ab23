import { Git } from '../../git/git.ts';
import { cleanEnvironment, GIT_CREDENTIALS } from '../../process/environment.ts';

/** The operator's git settings, without `GIT_DIR` and its like, which would point git at another repository. */
export function terminalGitEnvironment(): Record<string, string> {
  return cleanEnvironment(process.env, { inherit: [...GIT_CREDENTIALS, 'GIT_CONFIG_*'], secrets: [] });
}

/** Resolves with git's output, or with `undefined` if git answers no or fails. */
export function askGit(folder: string, ...args: string[]): Promise<string | undefined> {
  return Git.from(folder, terminalGitEnvironment())
    .porcelain(async (git) => (await git.raw(args)).replace(/\n$/, ''))
    .catch(() => undefined);
}
