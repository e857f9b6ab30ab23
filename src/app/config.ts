import type { Config } from '../settings/config.ts';
import { type Environment, readText, resolvePath } from '../settings/files.ts';
import { buildConfig } from '../settings/load.ts';
import { REGISTRY } from './registry.ts';

export function loadConfig(path: string, env: Environment): Config {
  const file = resolvePath(path, '.', env);
  return parseConfig(file, readText(file), env);
}

export function parseConfig(file: string, source: string, env: Environment): Config {
  return buildConfig(REGISTRY, file, source, env);
}
