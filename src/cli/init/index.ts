import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Interrupts } from '../../app/signals.ts';
import { SettingsError } from '../../settings/check.ts';
import type { Config } from '../../settings/config.ts';
import { configPlaces, fromHome, resolvePath } from '../../settings/files.ts';
import { readDotenv } from '../../settings/secrets.ts';
import { id } from '../../settings/values.ts';
import { messageOf } from '../../util/strings.ts';
import { type ConfigOption, commandLine, findConfig } from '../config.ts';
import { isBotRunning } from '../doctor/machine.ts';
import { CODE_MINUTES, learnAdmin } from './admin.ts';
import { atTerminal, Cancelled, type Dialogue, unattended } from './dialogue.ts';
import { chooseGoingOn } from './going-on.ts';
import { askCredentials, choosePlatform, PLATFORM_CHOICES, type Platform } from './platforms.ts';
import type { Commands } from './propose.ts';
import type { Plan } from './render.ts';
import { addAdmin, saveConfig } from './save.ts';
import { ignoreInGit, refuseIfTracked, saveSecrets, unusedVariableName } from './secrets.ts';
import { chooseHarnesses, chooseSandbox, chooseWorkspace } from './survey.ts';

interface InitOptions extends ConfigOption, Commands {
  yes?: boolean;
  force?: boolean;
  chat?: string;
  apiUrl?: string;
  workspace?: string;
  harness?: string;
  admin?: string[];
  code: boolean;
}

export async function init(options: InitOptions): Promise<number> {
  checkOptions(options);
  const dialogue = options.yes ? unattended : atTerminal();
  try {
    return await setUp(options, dialogue);
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    console.log('\nStopped. Nothing was written.');
    return 1;
  }
}

function checkOptions({ yes, chat, apiUrl, admin }: InitOptions): void {
  const chats = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(Object.keys(PLATFORM_CHOICES));
  const problem = [
    !yes &&
      !(process.stdin.isTTY && process.stdout.isTTY) &&
      'There is no terminal to ask at. Add --yes; `threadlane init --help` lists the flags.',
    apiUrl !== undefined &&
      !(/^https?:\/\//.test(apiUrl) && URL.canParse(apiUrl)) &&
      '--api-url: expected an http(s) URL',
    admin?.some((one) => !id.safeParse(one).success) && '--admin: expected ids with spaces between them',
    (chat === 'local' || (yes && !chat)) && (admin || apiUrl) && `--admin and --api-url need --chat ${chats}.`,
  ].find(Boolean);
  if (problem) throw new SettingsError(problem);
}

async function setUp(options: InitOptions, dialogue: Dialogue): Promise<number> {
  // A new config goes in the user's own folder, away from any repository and the agents that work in it.
  const file = resolvePath(findConfig(options) ?? configPlaces(process.env).at(-1) ?? '', '.', process.env);
  const shown = fromHome(file, process.env);
  const exists = existsSync(file);
  if (exists && !options.force && !(await dialogue.confirm(`${shown} exists. Overwrite it?`, false))) {
    throw dialogue.hasPerson ? new Cancelled() : new SettingsError(`${file} exists. --force overwrites it.`);
  }
  const dotenv = join(dirname(file), '.env');
  const [harness, ...otherHarnesses] = await chooseHarnesses(options.harness, dialogue);
  const workspace = await chooseWorkspace(options, dialogue, dotenv);
  const sandbox = await chooseSandbox(dialogue);
  const goingOn = await chooseGoingOn({ hasCheck: Boolean(workspace.verify), otherHarnesses }, dialogue);
  const platform = await choosePlatform(options, dialogue);
  const chat = platform && (await setUpCredentials(platform, dotenv, dialogue));
  const plan: Plan = { harness, workspace, sandbox, ...goingOn, chat, admins: options.admin ?? [] };
  // Write the config before waiting for the admin's code, so that giving up on the wait loses nothing.
  const config = await saveConfig(file, plan, exists || options.force === true);
  dialogue.tell(`Wrote ${shown}`);

  const needsAdmin = platform && plan.admins.length === 0;
  const admin = needsAdmin && options.code ? await waitForAdmin(config, platform, dialogue) : undefined;
  if (admin) {
    await recordAdmin(file, admin, dialogue);
  } else {
    if (platform?.onceConnected) dialogue.tell(platform.onceConnected);
    if (needsAdmin)
      dialogue.warn(
        'Nobody may use it in chat yet. Start it and mention it, then add the id that it tells you to access.admins.',
      );
  }
  dialogue.end(`Next:
  ${commandLine('doctor', options)}           checks the set-up
  ${commandLine('start', options)}            runs the bot in this terminal
  ${commandLine('service install', options)}  keeps it running in the background`);
  return needsAdmin && options.code && !admin ? 1 : 0;
}

/** Asks for the platform's credentials, tests them and saves them in `.env`. */
async function setUpCredentials(platform: Platform, dotenv: string, dialogue: Dialogue): Promise<Plan['chat']> {
  await refuseIfTracked(dotenv);
  const stored = readDotenv(dotenv);
  const { values, settings } = await askCredentials(platform, stored, dialogue);
  const secrets = platform.definition.credentials.map(({ key, variable }) => {
    const value = values[key] ?? '';
    return { key, value, name: unusedVariableName(variable, value, [stored, process.env]) };
  });
  mkdirSync(dirname(dotenv), { recursive: true, mode: 0o700 });
  const excludeFile = await ignoreInGit(dotenv);
  if (excludeFile) dialogue.tell(`Told git to ignore .env, in ${excludeFile}`);
  await saveSecrets(dotenv, Object.fromEntries(secrets.map(({ name, value }) => [name, value])));
  dialogue.tell(`Saved the credentials in ${fromHome(dotenv, process.env)}, which only you can read.`);
  const variables = Object.fromEntries(secrets.map(({ key, name }) => [key, name]));
  return { section: platform.definition.name, settings, variables };
}

async function recordAdmin(file: string, admin: string, dialogue: Dialogue): Promise<void> {
  try {
    await addAdmin(file, admin);
  } catch (error) {
    // The one-time code has been used, so print the id for the person to add by hand.
    throw new SettingsError(`${messageOf(error)}\nAdd ${admin} to access.admins yourself.`);
  }
  dialogue.tell(`${admin} is the admin.`);
}

async function waitForAdmin(
  config: Config,
  { onceConnected }: Platform,
  dialogue: Dialogue,
): Promise<string | undefined> {
  if (await isBotRunning(config.dataDir)) {
    dialogue.warn('A bot is running, and a second connection would take some of its messages. So there is no code.');
    return undefined;
  }
  const show = (code: string): void => {
    if (onceConnected) dialogue.tell(onceConnected);
    dialogue.tell(
      `To become its admin, send the bot this code in a direct message: ${code}\nWaiting for up to ${CODE_MINUTES} minutes. Ctrl-C skips this.`,
    );
  };
  return learnAdmin(config, show, new Interrupts().signal).catch((error) => void dialogue.warn(messageOf(error)));
}
