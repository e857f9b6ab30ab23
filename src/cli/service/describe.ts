import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cleanEnvironment } from '../../process/environment.ts';
import { findProgram, pathFolders } from '../../process/paths.ts';
import type { Config } from '../../settings/config.ts';
import { PACKAGE_ROOT } from '../../settings/files.ts';
import type { Service } from './manager.ts';

/** These describe one login or one terminal, and would be stale in a service. */
const SESSION_VARIABLES = /^(TERM|NO_COLOR|SSH_AUTH_SOCK|TMPDIR|TMP|TEMP|XDG_(?!\w+_HOME$)\w+)$/;
const LOGIN_VARIABLES = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME'];

/** Describes the service with this shell's environment, so that it finds the same harnesses, toolchains and proxy. */
export function serviceFor({ file, secrets }: Config): Service {
  // fnm puts a temporary symlink on each shell's PATH, so the service gets the link's target instead.
  const folders = pathFolders().map((one) =>
    one.includes('fnm_multishells') && existsSync(one) ? realpathSync(one) : one,
  );
  const found = findProgram('node', folders);
  // Prefer the `node` on PATH: a symlink such as Homebrew's still works after an upgrade, and its target does not.
  const node = found && realpathSync(found) === realpathSync(process.execPath) ? found : process.execPath;
  const inherited = Object.entries(cleanEnvironment(process.env, { inherit: LOGIN_VARIABLES, secrets }));
  return {
    command: [node, join(PACKAGE_ROOT, 'dist', 'main.js'), 'start', '--config', file],
    env: {
      ...Object.fromEntries(inherited.filter(([name]) => !SESSION_VARIABLES.test(name))),
      PATH: [...folders, ...(found ? [] : [dirname(node)])].join(delimiter),
    },
  };
}
