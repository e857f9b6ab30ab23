import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { locate } from '../../git/repository.ts';
import { SettingsError } from '../../settings/check.ts';
import { fromHome, isFolder, resolvePath } from '../../settings/files.ts';
import { blankConfig } from '../config.ts';
import { installedHarnesses } from '../doctor/harnesses.ts';
import { askGit, terminalGitEnvironment } from '../doctor/programs.ts';
import type { Dialogue } from './dialogue.ts';
import { type Commands, proposeCommands, workspaceName } from './propose.ts';
import type { Plan } from './render.ts';

export async function chooseHarness(named: string | undefined, dialogue: Dialogue): Promise<string | undefined> {
  const config = blankConfig();
  const builtIn = config.harnesses.map(({ name }) => name);
  if (named !== undefined && !builtIn.some((name) => name === named.toLowerCase())) {
    throw new SettingsError(`--harness: expected one of ${builtIn.join(', ')}`);
  }
  const installed = [...(await installedHarnesses(config))];
  const labels = Object.fromEntries(installed.map(([name, version]) => [name, `${name} ${version}`.trim()]));
  const [first] = Object.keys(labels);
  if (first) dialogue.tell(`Found ${Object.values(labels).join(', ')}.`);
  else
    dialogue.warn(
      'Found no coding agent on PATH. Install one and log in to it, such as with:\nnpm install -g @anthropic-ai/claude-code',
    );
  if (named !== undefined || !first || installed.length === 1) return named?.toLowerCase() ?? first;
  return dialogue.choose('Which one takes a request that names none?', labels, first);
}

export async function chooseWorkspace(
  given: Commands & { workspace?: string },
  dialogue: Dialogue,
): Promise<Plan['workspace']> {
  const absolute = (typed: string): string => resolvePath(typed, '.', process.env);
  const problemOf = (typed: string): string | undefined => {
    if (!typed) return 'Name a folder, such as ~/code/shop.';
    return isFolder(absolute(typed)) ? undefined : `There is no folder at ${absolute(typed)}.`;
  };
  // Outside a repository nothing is proposed, or a hasty Enter would hand agents the whole home folder.
  const here = fromHome((await askGit('.', 'rev-parse', '--show-toplevel')) ?? '', process.env);
  const typed = given.workspace ?? (await dialogue.text('Which repository will the agents work on?', here, problemOf));
  if (!typed)
    throw new SettingsError('This is not a git repository. Run it in one, or name a folder with --workspace.');
  const problem = problemOf(typed);
  if (problem) throw new SettingsError(`--workspace: ${problem}`);
  const path = absolute(typed);
  const workspace = { name: workspaceName(path), path: fromHome(path, process.env) };
  if (!(await locate(path, terminalGitEnvironment()))) {
    dialogue.warn(`${path} is not in a git repository, so agents will edit it directly, with no Undo.`);
    return { ...workspace, setup: given.setup, verify: given.verify };
  }
  const proposed = proposeCommands((name) => {
    const file = join(path, name);
    return existsSync(file) && statSync(file).isFile() ? readFileSync(file, 'utf8') : undefined;
  });
  const setup =
    given.setup ??
    (await dialogue.text('What command prepares a fresh copy of it? (empty for none)', proposed.setup ?? ''));
  const verify =
    given.verify ??
    (await dialogue.text("What command checks an agent's work? (empty for none)", proposed.verify ?? ''));
  if (!dialogue.hasPerson)
    dialogue.tell(`Workspace: ${path}\n  setup: ${setup || 'none'}\n  verify: ${verify || 'none'}`);
  return { ...workspace, setup, verify };
}
