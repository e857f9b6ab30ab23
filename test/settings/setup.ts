import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { loadConfig } from '../../src/app/config.ts';
import { SettingsError } from '../../src/settings/check.ts';
import type { Config } from '../../src/settings/config.ts';
import type { Environment } from '../../src/settings/files.ts';
import { tempDir } from '../support/repo.ts';

type Content = string | Uint8Array;

export interface Surroundings {
  /** By their paths from the config's folder. */
  files?: Record<string, Content>;
  env?: Environment;
}

/** Writes a config into a folder of its own, and loads it from there. */
export function load(source: Content, { files, env }: Surroundings = {}): Config {
  const folder = tempDir();
  for (const [path, content] of Object.entries({ ...files, 'threadlane.yaml': source })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return loadConfig(join(folder, 'threadlane.yaml'), { HOME: '/home/ada', ...env });
}

/** The one line that a wrong config is refused with, less the temporary folder. */
export function complaint(source: Content, surroundings?: Surroundings): string {
  try {
    load(source, surroundings);
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    expect(error.message).not.toContain('\n');
    return error.message.replace(/^.*?threadlane-\w{6}\//, '');
  }
  throw new Error('the config was accepted');
}
