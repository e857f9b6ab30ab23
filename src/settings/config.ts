import type { PlatformDefinition } from '../ports/definitions.ts';
import type { HarnessSetup } from '../ports/harness.ts';
import { resolveLinks } from '../process/paths.ts';
import type { Mask } from '../util/mask.ts';
import type { ModeFile } from './modes.ts';
import type { ConfigFile, HarnessEntry, SandboxRules, Workspace } from './schema.ts';

export interface PlatformSettings {
  definition: PlatformDefinition;
  /** Its section of the config, which has passed the definition's schema. */
  section: unknown;
}

export interface WorkspaceSettings extends Workspace {
  name: string;
}

export interface HarnessSettings extends HarnessSetup, Pick<HarnessEntry, 'model' | 'effort' | 'maxConcurrent'> {
  name: string;
  type: string;
  fanOut: boolean;
  /** The shell command that installs it, if it is a built-in program. */
  install?: string;
  /** Whether the config has an entry for it, which a built-in harness does not need. */
  isListed?: boolean;
}

/** The config with its defaults applied, its paths absolute and its durations in milliseconds. */
export interface Config extends Omit<ConfigFile, 'dataDir' | 'workspaces' | 'harnesses'> {
  file: string;
  dataDir: string;
  /** The chat platforms that have a section. */
  platforms: PlatformSettings[];
  /** The first is the default. */
  workspaces: WorkspaceSettings[];
  /** The enabled ones: those with an entry, then the other built-in ones. */
  harnesses: HarnessSettings[];
  modes: ModeFile[];
  /** The ignored files that every lane gets, and those that none may. */
  localFiles: { names: string[]; secret: string[] };
  /** The chat credentials and the relay's password. No child process may see them. */
  secrets: string[];
  /** Hides `secrets` and the harnesses' API keys in a text. */
  mask: Mask;
}

type NameAndPath = Pick<WorkspaceSettings, 'name' | 'path'>;

/** Returns a running bot's config. Call it at each use and keep no copy, so that the config can be replaced. */
export type Settings = () => Config;

/** Names match in any letter case, because phones capitalise the first word of a message. */
export function byName<T extends { name: string }>(items: readonly T[], name: string | undefined): T | undefined {
  return items.find((item) => item.name.toLowerCase() === name?.toLowerCase());
}

/**
 * The settings of a task's workspace, which may have been renamed since the task was admitted. If several workspaces have
 * its folder, none is taken for it, since a guess could give the task another's `env` and rights.
 */
export function workspaceOf({ workspaces }: Config, { name, path }: NameAndPath): WorkspaceSettings | undefined {
  const named = byName(workspaces, name);
  if (named) return named;
  const [renamed, ...others] = workspaces.filter((other) => resolveLinks(other.path) === path);
  return others.length === 0 ? renamed : undefined;
}

/** The rules of a workspace's sandbox, or nothing if its tasks are not confined. */
export function sandboxOf(config: Config, workspace: NameAndPath): SandboxRules | undefined {
  const sandbox = workspaceOf(config, workspace)?.sandbox ?? config.sandbox;
  return sandbox === true ? { allowDomains: [], allowWrite: [], denyRead: [] } : sandbox || undefined;
}
