import { closeSync, constants, openSync, readSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { LaunchSpec } from '../ports/harness.ts';
import { cleanEnvironment, type EnvironmentRules, type HostEnvironment, withoutSecrets } from './environment.ts';
import { harnessEnvironment, type LanePlace, laneEnvironment } from './lane-environment.ts';
import { findProgram, foldersOf, may } from './paths.ts';
import { withPinnedTools } from './toolchain.ts';

type Environment = Readonly<Record<string, string>>;

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
const IN_PROJECT = ['harness', 'setup', 'verify'];
const SHEBANG_BYTES = 256;

/** What the environment of a run's processes is made from. */
export interface EnvironmentSource extends EnvironmentRules {
  hostEnv: HostEnvironment;
  /** The workspace's `env`. It outranks the host's variables, and a launch's own outrank it. */
  workspaceEnv?: Environment;
}

interface Situation extends EnvironmentSource {
  purpose: string;
  directory: string;
  place?: LanePlace;
}

/** The program that a launch really starts, and its whole environment. */
export function launchPlan(
  { purpose, directory, place, hostEnv, inherit, secrets, workspaceEnv = {} }: Situation,
  { command, env = {} }: LaunchSpec,
): { command: readonly string[]; env: Environment } {
  const isHarness = purpose === 'harness';
  const { PATH, ...configured } = workspaceEnv;
  const host = cleanEnvironment(hostEnv, { inherit, secrets });
  const base = PATH === undefined ? host : { ...host, PATH };
  const inherited = place ? (isHarness ? harnessEnvironment : laneEnvironment)(base, place) : base;
  // A `PATH` in the workspace's `env` is the operator's own choice of tools.
  const takesPins = PATH === undefined && IN_PROJECT.includes(purpose);
  const pinned = takesPins ? withPinnedTools(inherited, directory, place?.lane ?? directory) : inherited;
  const whole = withoutSecrets({ ...pinned, ...configured, ...env }, secrets);
  return {
    command: pinned.PATH === host.PATH ? command : locate(command, env.PATH ?? host.PATH),
    env: isHarness ? bypassProxyForLoopback(whole) : whole,
  };
}

/** A harness reaches the coordinator's tools on loopback, and a proxy would get their token and could not deliver. */
function bypassProxyForLoopback(env: Environment): Environment {
  if (!Object.entries(env).some(([name, value]) => /^(https?|all)_proxy$/i.test(name) && value)) return env;
  const listed = [env.no_proxy, env.NO_PROXY].flatMap((list) => list?.split(/[\s,]+/) ?? []).filter(Boolean);
  // Programs differ in which spelling they read, and most take `*` only when it stands alone.
  const hosts = listed.includes('*') ? '*' : [...new Set([...listed, ...LOOPBACK])].join(',');
  return { ...env, no_proxy: hosts, NO_PROXY: hosts };
}

/**
 * Finds a program, and the interpreter that its first line names, by the operator's `PATH`. The lane's may have lost
 * the program's folder, such as the checkout's node_modules/.bin, or may lead to a pinned Node that is too old for it.
 */
function locate([program = '', ...args]: readonly string[], path: string | undefined): string[] {
  const find = (name: string): string | undefined => (name.includes('/') ? name : findProgram(name, foldersOf(path)));
  const file = find(program) ?? program;
  const [name, ...options] = /^#!\s*\/usr\/bin\/env +(?:-S +)?(\w.*)/.exec(headOf(file))?.[1]?.trim().split(/ +/) ?? [];
  const interpreter = name && find(name);
  return interpreter ? [interpreter, ...options, file, ...args] : [file, ...args];
}

/** The start of a program, which may be a binary of some hundred megabytes. */
function headOf(file: string): string {
  if (!isAbsolute(file) || !may(file, constants.R_OK | constants.X_OK) || !statSync(file).isFile()) return '';
  const [descriptor, head] = [openSync(file, 'r'), Buffer.alloc(SHEBANG_BYTES)];
  try {
    return head.toString('utf8', 0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}
