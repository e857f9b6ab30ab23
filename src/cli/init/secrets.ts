import { appendFileSync, existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { SettingsError } from '../../settings/check.ts';
import { type Environment, isFolder, readText } from '../../settings/files.ts';
import { readDotenv } from '../../settings/secrets.ts';
import { writeAtomically } from '../../util/atomic-write.ts';
import { nearestExisting } from '../doctor/machine.ts';
import { askGit } from '../doctor/programs.ts';

const REMEDY = 'Use --config to put the config in a folder outside the repository.';

/** Picks a variable name that has no other value in `.env` (another program's, perhaps) or in the environment. */
export function unusedVariableName(name: string, value: string, taken: readonly Environment[]): string {
  for (let attempt = 0; ; attempt++) {
    const candidate = attempt === 0 ? name : `THREADLANE_${name}${attempt > 1 ? `_${attempt}` : ''}`;
    if (taken.every((variables) => !variables[candidate] || variables[candidate] === value)) return candidate;
  }
}

/** Adds the variables that `.env` lacks, keeps every line that it has, and makes it private. */
export async function saveSecrets(file: string, values: Readonly<Record<string, string>>): Promise<void> {
  const known = readDotenv(file);
  const added = Object.entries(values).map(([name, value]) => (known[name] === value ? '' : `${name}='${value}'\n`));
  const utf8 = existsSync(file) ? readFileSync(file, 'utf8') : '';
  // A file with NUL bytes is in UTF-16. It is converted, because the new lines are in UTF-8.
  const before = utf8.includes('\0') ? readText(file) : utf8;
  await writeAtomically(file, before.replace(/[^\n]$/, '$&\n') + added.join(''), 0o600);
}

/** Rejects if git tracks the file, which no ignore rule undoes. Call it before asking for any secret. */
export async function refuseIfTracked(file: string): Promise<void> {
  if (!existsSync(file)) return;
  if (isFolder(file)) throw new SettingsError(`${file} is a folder, so it cannot hold the secrets. ${REMEDY}`);
  const real = realpathSync(file);
  if (await askGit(dirname(real), '--literal-pathspecs', 'ls-files', '--', basename(real))) {
    throw new SettingsError(`git tracks ${file}, so secrets in it would be committed. ${REMEDY}`);
  }
}

/**
 * Makes git ignore the file, which keeps it out of commits and checkpoints. The rule goes in `.git/info/exclude`, so that
 * none of the project's files changes. Resolves with the path of that exclude file if a rule was added.
 */
export async function ignoreInGit(file: string): Promise<string | undefined> {
  const found = nearestExisting(file);
  const real = join(realpathSync(found), relative(found, file));
  const [folder, name] = [dirname(real), basename(real)];
  const top = await askGit(folder, 'rev-parse', '--show-toplevel');
  const isIgnored = async (): Promise<boolean> => (await askGit(folder, 'check-ignore', '--', name)) !== undefined;
  if (top === undefined || (await isIgnored())) return undefined;
  const excludeFile = await askGit(folder, 'rev-parse', '--path-format=absolute', '--git-path', 'info/exclude');
  if (excludeFile) {
    mkdirSync(dirname(excludeFile), { recursive: true });
    appendFileSync(excludeFile, `\n/${relative(top, real).replace(/[\\*?[ ]/g, '\\$&')}\n`);
  }
  if (await isIgnored()) return excludeFile;
  throw new SettingsError(`A rule in .gitignore keeps git from ignoring ${file}. ${REMEDY}`);
}
