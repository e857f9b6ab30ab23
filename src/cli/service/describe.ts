import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cleanEnvironment } from '../../process/environment.ts';
import type { Config } from '../../settings/config.ts';
import { PACKAGE_ROOT } from '../../settings/files.ts';
import { findProgram, pathFolders } from '../doctor/programs.ts';
import type { Service } from './manager.ts';

/** These describe one login or one terminal, and would be stale in a service. */
const OF_THE_SESSION = /^(TERM|NO_COLOR|SSH_AUTH_SOCK|TMPDIR|TMP|TEMP|XDG_(?!\w+_HOME$)\w+)$/;
/** Where the harnesses keep their logins. */
const LOGIN_FOLDERS = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME'];

/** The bot as this shell would start it, so that it finds the same harnesses, toolchains and proxy. */
export function serviceFor({ file, secrets }: Config): Service {
  // fnm links a folder for each shell, and the link does not last.
  const folders = pathFolders().map((one) =>
    one.includes('fnm_multishells') && existsSync(one) ? realpathSync(one) : one,
  );
  const found = findProgram('node', folders);
  // A link such as Homebrew's outlasts the version that it leads to.
  const node = found && realpathSync(found) === realpathSync(process.execPath) ? found : process.execPath;
  const inherited = Object.entries(cleanEnvironment(process.env, { inherit: LOGIN_FOLDERS, secrets }));
  return {
    command: [node, join(PACKAGE_ROOT, 'dist', 'main.js'), 'start', '--config', file],
    env: {
      ...Object.fromEntries(inherited.filter(([name]) => !OF_THE_SESSION.test(name))),
      PATH: [...folders, ...(found ? [] : [dirname(node)])].join(delimiter),
    },
  };
}
