import { TaskAbort } from '../model/failure.ts';
import type { HostEnvironment } from '../process/environment.ts';
import { findProgram, foldersOf, textOf } from '../process/paths.ts';
import type { Programs } from './wire.ts';

export const IS_LINUX: boolean = process.platform === 'linux';

/** The programs that the library runs, and the packages that have them. */
const PACKAGES: Record<string, string> = IS_LINUX
  ? { bash: 'bash', bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep' }
  : { bash: 'bash', rg: 'ripgrep' };

const INSTALLERS = { dnf: 'sudo dnf install', pacman: 'sudo pacman -S', apk: 'sudo apk add', zypper: 'sudo zypper in' };

/** Ubuntu 24.04 and later set this, and bubblewrap then cannot make its namespaces. */
const RESTRICTION = 'kernel.apparmor_restrict_unprivileged_userns';

/** The remedy where no better one is known. */
export const DOCTOR = 'threadlane doctor';

/** The sandbox could not start, and so nothing ran. */
export class SandboxFailure extends TaskAbort {
  constructor(detail: string, remedy: string = generalRemedy()) {
    super('sandbox_failed', detail);
    this.failure.remedy = remedy;
  }
}

export function findPrograms({ PATH }: HostEnvironment): Programs {
  const find = (name: string): string | undefined => findProgram(name, foldersOf(PATH));
  const missing = Object.entries(PACKAGES).flatMap(([program, name]) => (find(program) ? [] : name));
  const bash = find('bash');
  if (bash && missing.length === 0) return { bash, bwrap: find('bwrap'), socat: find('socat') };
  const usual = IS_LINUX ? 'sudo apt-get install' : 'brew install';
  const [, install = usual] = Object.entries(INSTALLERS).find(([program]) => find(program)) ?? [];
  throw new SandboxFailure(`not installed: ${missing.join(', ')}`, `${install} ${missing.join(' ')}`);
}

function generalRemedy(): string {
  const isRestricted = textOf(`/proc/sys/${RESTRICTION.replace('.', '/')}`).trim() === '1';
  return isRestricted ? `sudo sysctl -w ${RESTRICTION}=0` : DOCTOR;
}
