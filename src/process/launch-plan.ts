import type { LaunchSpec } from '../ports/harness.ts';
import { cleanEnvironment, type EnvironmentRules, type HostEnvironment, withoutSecrets } from './environment.ts';
import { harnessEnvironment, type LanePlace, laneEnvironment } from './lane-environment.ts';
import { findProgram, foldersOf } from './paths.ts';

type Environment = Readonly<Record<string, string>>;

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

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
  { purpose, place, hostEnv, inherit, secrets, workspaceEnv = {} }: Situation,
  { command, env = {} }: LaunchSpec,
): { command: readonly string[]; env: Environment } {
  const isHarness = purpose === 'harness';
  const { PATH, ...configured } = workspaceEnv;
  const host = cleanEnvironment(hostEnv, { inherit, secrets });
  const base = PATH === undefined ? host : { ...host, PATH };
  const inherited = place ? (isHarness ? harnessEnvironment : laneEnvironment)(base, place) : base;
  const whole = withoutSecrets({ ...inherited, ...configured, ...env }, secrets);
  return {
    // A harness may be installed in a folder that the lane's PATH has lost, such as the checkout's node_modules/.bin.
    command: inherited.PATH === host.PATH ? command : locate(command, env.PATH ?? host.PATH),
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

function locate([program = '', ...args]: readonly string[], path: string | undefined): string[] {
  return [program.includes('/') ? program : (findProgram(program, foldersOf(path)) ?? program), ...args];
}
