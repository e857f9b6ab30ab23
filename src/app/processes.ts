import type { Log } from '../ports/log.ts';
import type { HostEnvironment } from '../process/environment.ts';
import { type NewTree, ProcessTree } from '../process/tree.ts';
import type { Settings } from '../settings/config.ts';
import { environmentFor } from './environment.ts';

/** Every harness, set-up, verify and gh process is launched through this, with its purpose and its permission. */
export function processLauncher(settings: Settings, hostEnv: HostEnvironment, log?: Log): NewTree {
  return (request) => {
    const { purpose, permission, directory } = request;
    log?.debug({ purpose, permission, directory }, 'launching processes');
    return new ProcessTree({ ...request, ...environmentFor(settings(), hostEnv, request) });
  };
}
