import { locate } from '../../git/repository.ts';
import { probeSandbox } from '../../sandbox/probe.ts';
import { SettingsError } from '../../settings/check.ts';
import { fromHome, isFolder, resolvePath } from '../../settings/files.ts';
import { blankConfig } from '../config.ts';
import { installedHarnesses } from '../doctor/harnesses.ts';
import { askGit, terminalGitEnvironment } from '../doctor/programs.ts';
import type { Dialogue } from './dialogue.ts';
import { proposeFor } from './project.ts';
import { type Commands, workspaceName } from './propose.ts';
import type { Plan } from './render.ts';

/** The default harness, then the other installed ones. */
export async function chooseHarnesses(named: string | undefined, dialogue: Dialogue): Promise<string[]> {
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
  const hasChoice = named === undefined && first !== undefined && installed.length > 1;
  const chosen = hasChoice
    ? await dialogue.choose('Which one takes a request that names none?', labels, first)
    : (named?.toLowerCase() ?? first);
  return chosen === undefined ? [] : [...new Set([chosen, ...Object.keys(labels)])];
}

/** `dotenv` is the bot's own `.env`, which is never proposed for `copy`. */
export async function chooseWorkspace(
  given: Commands & { workspace?: string },
  dialogue: Dialogue,
  dotenv?: string,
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
  const proposed = await proposeFor(path, dotenv);
  const setup =
    given.setup ??
    (await dialogue.text('What command prepares a fresh copy of it? (empty for none)', proposed.setup ?? ''));
  const verify =
    given.verify ??
    (await dialogue.text("What command checks an agent's work? (empty for none)", proposed.verify ?? ''));
  const { copy: found = [] } = proposed;
  const question = `git ignores ${found.join(', ')}. Give the agents a copy, secrets included?`;
  const copy = found.length > 0 && (await dialogue.confirm(question, true)) ? found : undefined;
  const summary = [
    `setup: ${setup || 'none'}`,
    `verify: ${verify || 'none'}`,
    ...(copy ? [`copy: ${copy.join(', ')}`] : []),
  ];
  if (!dialogue.hasPerson) dialogue.tell([`Workspace: ${path}`, ...summary].join('\n  '));
  return { ...workspace, setup, verify, copy };
}

/** The sandbox is turned on wherever its probe holds. */
export async function chooseSandbox(dialogue: Dialogue): Promise<boolean> {
  const problem = await probeSandbox(process.env);
  if (!problem) dialogue.tell('The sandbox works here, so commands will run confined, with no approvals.');
  else {
    const remedy = problem.remedy ? `${problem.remedy}\n` : '';
    dialogue.warn(
      `The sandbox stays off: ${problem.detail}\n${remedy}Once \`threadlane doctor\` finds that it works, set \`sandbox: true\`.`,
    );
  }
  return !problem;
}
