import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { parse } from 'dotenv';
import { SettingsError } from '../../settings/check.ts';
import { type Environment, readText } from '../../settings/files.ts';
import { nearestExisting } from '../doctor/machine.ts';
import { askGit } from '../doctor/programs.ts';

const ELSEWHERE = 'Use --config to put the config in a folder outside the repository.';

export function readSecrets(file: string): Environment {
  return existsSync(file) ? parse(readText(file)) : {};
}

/** A name that is taken may be another program's, or would be overridden by the environment, so it is left alone. */
export function freeName(name: string, value: string, taken: readonly Environment[]): string {
  for (let attempt = 0; ; attempt++) {
    const candidate = attempt === 0 ? name : `THREADLANE_${name}${attempt > 1 ? `_${attempt}` : ''}`;
    if (taken.every((variables) => !variables[candidate] || variables[candidate] === value)) return candidate;
  }
}

/** Only ever adds lines. */
export function saveSecrets(file: string, values: Readonly<Record<string, string>>): void {
  const before = existsSync(file) ? readText(file) : '';
  const known = parse(before);
  const lines = Object.entries(values).flatMap(([name, value]) =>
    known[name] === value ? [] : `${name}='${value}'\n`,
  );
  const addition = (before && !before.endsWith('\n') ? '\n' : '') + lines.join('');
  if (existsSync(file)) chmodSync(file, 0o600);
  // UTF-16 cannot be continued in UTF-8.
  if (before && readFileSync(file).includes(0)) writeFileSync(file, before + addition);
  else appendFileSync(file, addition, { mode: 0o600 });
}

/** Rejects if git would take the file whatever is done, so that it can be asked before any secret is. */
export async function refuseIfTracked(file: string): Promise<void> {
  if (!existsSync(file)) return;
  if (statSync(file).isDirectory())
    throw new SettingsError(`${file} is a folder, so it cannot hold the secrets. ${ELSEWHERE}`);
  const real = realpathSync(file);
  if (await askGit(dirname(real), '--literal-pathspecs', 'ls-files', '--', basename(real))) {
    throw new SettingsError(`git tracks ${file}, so secrets in it would be committed. ${ELSEWHERE}`);
  }
}

/**
 * What git ignores stays out of commits and checkpoints alike. The rule goes in the repository's private list, which
 * changes no file of the project's. Resolves with that list's path if it was added to.
 */
export async function hideFromGit(file: string): Promise<string | undefined> {
  const found = nearestExisting(file);
  const real = join(realpathSync(found), relative(found, file));
  const [folder, name] = [dirname(real), basename(real)];
  const top = await askGit(folder, 'rev-parse', '--show-toplevel');
  const isIgnored = async (): Promise<boolean> => (await askGit(folder, 'check-ignore', '--', name)) !== undefined;
  if (top === undefined || (await isIgnored())) return undefined;
  const list = await askGit(folder, 'rev-parse', '--path-format=absolute', '--git-path', 'info/exclude');
  if (list) {
    mkdirSync(dirname(list), { recursive: true });
    appendFileSync(list, `\n/${relative(top, real).replace(/[\\*?[ ]/g, '\\$&')}\n`);
  }
  if (await isIgnored()) return list;
  throw new SettingsError(`A rule in .gitignore keeps git from ignoring ${file}. ${ELSEWHERE}`);
}
