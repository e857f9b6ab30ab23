// The variables that a service takes over from the shell and that do not belong in its unit, where any program of the
// account can list them. A provider's address and its key are kept together, since either alone would be misused.

import { join } from 'node:path';
import { z } from 'zod';
import { SettingsError } from './check.ts';
import { defaultDataDir, type Environment, readText } from './files.ts';

/** In a service's unit, this names the file. */
export const FILE_VARIABLE = 'THREADLANE_SERVICE_VARIABLES';

const Variables = z.record(z.string(), z.string());

/** An account has one service, whatever its `dataDir`. The config's folder may be in a repository, so it is not there. */
export function serviceVariablesFile(env: Environment): string {
  return env[FILE_VARIABLE] || join(defaultDataDir(env), 'service-variables.json');
}

/** Without its variables a service must not start, or its tasks would go to another provider or account. */
export function readServiceVariables(file: string): Record<string, string> {
  try {
    return Variables.parse(JSON.parse(readText(file)));
  } catch {
    throw new SettingsError(`${file} is missing or damaged. Run \`threadlane service install\` again.`);
  }
}
