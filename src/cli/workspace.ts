import { dirname, join } from 'node:path';
import { isMap, isNode, parseDocument } from 'yaml';
import { parseConfig } from '../app/config.ts';
import { glanceAt } from '../lanes/workspaces.ts';
import { keepNumbersAsWritten, SettingsError } from '../settings/check.ts';
import { byName, type Config } from '../settings/config.ts';
import { fromHome, readText } from '../settings/files.ts';
import { withoutVariables } from '../settings/load.ts';
import { NAME } from '../settings/schema.ts';
import { writeAtomically } from '../util/atomic-write.ts';
import { type ConfigOption, requireConfig } from './config.ts';
import { askGit } from './doctor/programs.ts';
import { atTerminal, Cancelled, unattended } from './init/dialogue.ts';
import type { Commands } from './init/propose.ts';
import { chooseWorkspace } from './init/survey.ts';
import { reloadIfRunning } from './reload.ts';

interface AddOptions extends ConfigOption, Commands {
  name?: string;
  yes?: boolean;
}

export async function addWorkspace(options: AddOptions, [folder]: string[]): Promise<number> {
  const { file, relay } = requireConfig(options);
  if (relay && !relay.host) throw new SettingsError(`${file} is a gateway's config. Add the workspace on a host.`);
  if (options.name !== undefined && !NAME.test(options.name))
    throw new SettingsError('--name: expected one word, such as shop-api');
  const workspace = folder ?? (await askGit('.', 'rev-parse', '--show-toplevel'));
  if (!workspace) throw new SettingsError('This is not a git repository. Run it in one, or name a folder.');
  const dialogue = options.yes || !(process.stdin.isTTY && process.stdout.isTTY) ? unattended : atTerminal();
  const dotenv = join(dirname(file), '.env');
  try {
    const { name: proposed, ...entry } = await chooseWorkspace({ ...options, workspace }, dialogue, dotenv);
    const name = options.name ?? proposed;
    const config = await saveWorkspace(file, name, entry);
    dialogue.end(`Added ${name} to ${fromHome(file, process.env)}. In chat, \`use ${name}\` chooses it.`);
    if (!(await reloadIfRunning(config))) console.log('The bot is not running, and will have it when it starts.');
    return 0;
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    console.log('\nStopped. Nothing was written.');
    return 1;
  }
}

/** The file is read only now, since it may have been edited during the questions. It is written only if it still loads. */
async function saveWorkspace(
  file: string,
  name: string,
  entry: Record<string, string | string[] | undefined>,
): Promise<Config> {
  const before = readText(file);
  const { workspaces } = parseConfig(file, before, process.env);
  const keys = Object.entries(entry).flatMap(([key, value]) =>
    value ? [[key, Array.isArray(value) ? value.map(withoutVariables) : withoutVariables(value)]] : [],
  );
  const namesake = byName(workspaces, name);
  const source = withEntry(file, before, namesake?.name ?? name, Object.fromEntries(keys));
  const config = parseConfig(file, source, process.env);
  const added = byName(config.workspaces, name);
  const twin = workspaces.find((other) => added && glanceAt(other).path === glanceAt(added).path);
  if (twin) throw new SettingsError(`${twin.path} is in the config already, as ${twin.name}.`);
  if (namesake) throw new SettingsError(`${namesake.name} is ${namesake.path} already. Give this one another --name.`);
  await writeAtomically(file, source);
  return config;
}

/** YAML keeps its comments, and JSON stays JSON. */
function withEntry(file: string, source: string, name: string, entry: object): string {
  const document = parseDocument(source);
  keepNumbersAsWritten(document);
  const section = document.get('workspaces', true);
  if (!isMap(section)) {
    // The comments under a key with no value belong to the empty value that is replaced here.
    const commentBefore = isNode(section) ? [section.commentBefore, section.comment].filter(Boolean).join('\n') : '';
    document.set('workspaces', Object.assign(document.createNode({}), { commentBefore }));
  }
  document.setIn(['workspaces', name], document.createNode(entry));
  return file.endsWith('.json')
    ? `${JSON.stringify(document, undefined, 2)}\n`
    : document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
