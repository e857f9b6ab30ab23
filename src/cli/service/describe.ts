import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { loadConfig } from '../../app/config.ts';
import { variablesOf } from '../../app/environment.ts';
import { cleanEnvironment, GIT_CREDENTIALS } from '../../process/environment.ts';
import { findProgram, pathFolders } from '../../process/paths.ts';
import type { Config } from '../../settings/config.ts';
import { PACKAGE_ROOT } from '../../settings/files.ts';
import { variablesNamedIn } from '../../settings/load.ts';
import { readDotenv } from '../../settings/secrets.ts';
import { FILE_VARIABLE, serviceVariablesFile } from '../../settings/service-variables.ts';
import { messageOf } from '../../util/strings.ts';
import type { Service } from './manager.ts';

/** These describe one login or one terminal, and would be stale in a service. */
const SESSION_VARIABLES =
  /^(TERM|NO_COLOR|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|TMPDIR|TMP|TEMP|XDG_(?!\w+_HOME$)\w+)$/;
/** The address of a proxy or a registry may hold a password or a token, before its host or anywhere after it. */
const MAY_HOLD_LOGIN = /(^|\/\/)[^/\s@]+@|:\/\/[^/?\s]+[/?]\S/;

/** Describes the service with this shell's environment, so that it finds the same harnesses, providers and toolchains. */
export function serviceFor({ file, secrets, harnesses, workspaces }: Config): Service {
  // fnm puts a temporary symlink on each shell's PATH, so the service gets the link's target instead.
  const folders = pathFolders().map((one) =>
    one.includes('fnm_multishells') && existsSync(one) ? realpathSync(one) : one,
  );
  const found = findProgram('node', folders);
  // Prefer the `node` on PATH: a symlink such as Homebrew's still works after an upgrade, and its target does not.
  const node = found && realpathSync(found) === realpathSync(process.execPath) ? found : process.execPath;
  const lasting = (inherit: readonly string[]): [string, string][] =>
    Object.entries(cleanEnvironment(process.env, { inherit, secrets })).filter(
      ([name]) => !SESSION_VARIABLES.test(name),
    );
  const needed = harnesses.flatMap((harness) =>
    [undefined, ...workspaces].flatMap((workspace) => variablesOf(harness, workspace, process.env)),
  );
  const common = Object.fromEntries(lasting([]).filter(([, value]) => !MAY_HOLD_LOGIN.test(value)));
  const variables = Object.fromEntries(lasting([...needed, ...GIT_CREDENTIALS]).filter(([name]) => !(name in common)));
  return {
    command: [node, join(PACKAGE_ROOT, 'dist', 'main.js'), 'start', '--config', file],
    env: {
      ...common,
      PATH: [...folders, ...(found ? [] : [dirname(node)])].join(delimiter),
      [FILE_VARIABLE]: serviceVariablesFile(process.env),
    },
    variables,
  };
}

/** The config must load with no more than the service's variables. */
export function whyUnloadable(
  { file }: Config,
  { env, variables }: Service,
): { detail: string; remedy: string } | undefined {
  try {
    loadConfig(file, { ...env, ...variables });
    return undefined;
  } catch (error) {
    const remedy = `A service does not get this shell's variables, so put it in ${join(dirname(file), '.env')}.`;
    return { detail: messageOf(error), remedy };
  }
}

/** This shell's value outranks that of `.env`. A service without it would go by the other, which may be another account's. */
export function whyOtherValues(
  { file }: Config,
  { env, variables }: Service,
): { detail: string; remedy: string } | undefined {
  const dotenvFile = join(dirname(file), '.env');
  const arriving = { ...readDotenv(dotenvFile), ...env, ...variables };
  const names = variablesNamedIn(file).filter(
    (name) => process.env[name] && !(name in env) && process.env[name] !== arriving[name],
  );
  if (names.length === 0) return undefined;
  return {
    detail: `${names.join(', ')} would come from ${dotenvFile}, and this shell has another value`,
    remedy: 'Put the right value in that file, and unset any other in this shell.',
  };
}
