import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig, parseConfig } from '../app/config.ts';
import { SettingsError } from '../settings/check.ts';
import type { Config } from '../settings/config.ts';
import { configPlaces, PACKAGE_ROOT } from '../settings/files.ts';
import { shellWord } from '../util/format.ts';

export interface ConfigOption {
  config?: string;
}

export function findConfig({ config }: ConfigOption): string | undefined {
  return config ?? configPlaces(process.env).find((place) => existsSync(place));
}

export function requireConfig(option: ConfigOption): Config {
  const file = findConfig(option);
  if (file !== undefined) return loadConfig(file, process.env);
  throw new SettingsError(
    `There is no config at ${configPlaces(process.env).join(' or ')}. Run \`threadlane init\` to write one, or try \`threadlane demo\`.`,
  );
}

/** The defaults alone, for commands that must work without a config. */
export function blankConfig(): Config {
  return parseConfig(join(PACKAGE_ROOT, 'config', 'threadlane.yaml'), '', process.env);
}

/** A command line to suggest. It repeats `--config` if the current command was given that flag. */
export function commandLine(words: string, { config }: ConfigOption): string {
  return `threadlane ${words}${config === undefined ? '' : ` --config ${shellWord(config)}`}`;
}
