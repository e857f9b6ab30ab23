import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SettingsError } from '../settings/check.ts';
import { type Config, loadConfig } from '../settings/config.ts';
import { configPlaces, PACKAGE_ROOT } from '../settings/files.ts';

export interface ConfigOption {
  config?: string;
}

export function findConfig({ config }: ConfigOption): string | undefined {
  return config ?? configPlaces(process.env).find((place) => existsSync(place));
}

export function requireConfig(option: ConfigOption): Config {
  const file = findConfig(option);
  if (file !== undefined) return loadConfig(file, process.env);
  const example = join(PACKAGE_ROOT, 'config', 'threadlane.example.yaml');
  throw new SettingsError(
    `There is no config at ${configPlaces(process.env).join(' or ')}. Copy ${example}, or try \`threadlane demo\`.`,
  );
}
