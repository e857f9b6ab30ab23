import type { Task } from '../../model/task.ts';
import type { HostEnvironment } from '../../process/environment.ts';
import { isWithin, resolveLinks } from '../../process/paths.ts';
import { credentialsOf } from '../../sandbox/credentials.ts';
import { secretPaths } from '../../sandbox/files.ts';
import { type Config, sandboxOf } from '../../settings/config.ts';
import { homeOf } from '../../settings/files.ts';
import { serviceVariablesFile } from '../../settings/service-variables.ts';

export interface Host {
  config: Config;
  hostEnv: HostEnvironment;
}

/** Whether a file is hidden, given its real path and that of the folder through which it is reached. */
export type IsHidden = (real: string, root: string) => boolean;

/**
 * The bot reads a file with its own rights, so it must not hand over what the sandbox would hide from an agent in
 * `directory`. A lane is open although `dataDir` is hidden, so a hidden folder around the root does not count.
 */
export function hiddenFrom({ workspace }: Task, directory: string, { config, hostEnv }: Host): IsHidden {
  const hidden = secretPaths({
    settings: { denyRead: sandboxOf(config, workspace)?.denyRead ?? [] },
    configFile: config.file,
    dataDir: config.dataDir,
    serviceVariables: serviceVariablesFile(hostEnv),
    home: resolveLinks(homeOf(hostEnv)),
    credentials: credentialsOf(hostEnv, config.harnesses),
    directory,
    checkouts: [],
  });
  return (real, root) => hidden.some((path) => isWithin(path, real) && !isWithin(path, root));
}
