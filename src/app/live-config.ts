import { isDeepStrictEqual } from 'node:util';
import type { Reloaded } from '../ports/operator.ts';
import { SettingsError } from '../settings/check.ts';
import type { Config, Settings } from '../settings/config.ts';
import type { Environment } from '../settings/files.ts';
import type { Mask } from '../util/mask.ts';
import { loadConfig } from './config.ts';
import { REGISTRY } from './registry.ts';

/** What the store and the connections were opened with. */
const NEED_RESTART = ['dataDir', ...REGISTRY.platforms.map(({ name }) => name), 'relay', 'web', 'language'];
/** These follow from the file's keys, and are none themselves. */
const DERIVED = ['file', 'platforms', 'secrets', 'mask'];

/** A running process's config, which can be read again from its file. */
export interface LiveConfig {
  settings: Settings;
  mask: Mask;
  /** `prepare` sees the new config before anything else does. If it or the file fails, the old config stays. */
  reload(prepare?: (next: Config) => Promise<void>): Promise<Reloaded>;
}

export function liveConfig(first: Config, env: Environment): LiveConfig {
  let config = first;
  return {
    settings: () => config,
    mask: (text) => config.mask(text),
    async reload(prepare) {
      const old = config;
      let read: Config;
      try {
        read = loadConfig(old.file, env);
      } catch (error) {
        if (error instanceof SettingsError) return { mistake: error.message };
        throw error;
      }
      const valueIn = (of: Config, key: string): unknown => of[key as keyof Config];
      const keys = [...new Set([...Object.keys(read), ...Object.keys(old)])].filter((key) => !DERIVED.includes(key));
      const changed = keys.filter((key) => !isDeepStrictEqual(valueIn(old, key), valueIn(read, key)));
      const next: Config = {
        ...read,
        ...Object.fromEntries(
          NEED_RESTART.filter((key) => changed.includes(key)).map((key) => [key, valueIn(old, key)]),
        ),
        platforms: old.platforms,
        // The connections and the running tasks still have the old secrets.
        secrets: [...new Set([...old.secrets, ...read.secrets])],
        mask: (text) => old.mask(read.mask(text)),
      };
      await prepare?.(next);
      config = next;
      return {
        file: next.file,
        applied: changed.filter((key) => !NEED_RESTART.includes(key)),
        needsRestart: changed.filter((key) => NEED_RESTART.includes(key)),
      };
    },
  };
}
