import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isScalar, isSeq, parseDocument } from 'yaml';
import { parseConfig } from '../../app/config.ts';
import { keepNumbersAsWritten, SettingsError } from '../../settings/check.ts';
import type { Config } from '../../settings/config.ts';
import { writeAtomically } from '../../util/atomic-write.ts';
import { type Plan, renderConfig } from './render.ts';

/** Parses the new config before writing it, so that a working config is never replaced by one that does not load. */
export async function saveConfig(file: string, plan: Plan, overwrite: boolean): Promise<Config> {
  const source = renderConfig({ ...plan, dataDir: overwrite ? dataDirIn(file) : undefined });
  const config = parseConfig(file, source, process.env);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    if (overwrite) await writeAtomically(file, source);
    else writeFileSync(file, source, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    throw new SettingsError(`${file} exists. --force overwrites it.`);
  }
  return config;
}

/** The file is read again, since it may have been edited during the wait for the code. */
export async function addAdmin(file: string, admin: string): Promise<void> {
  const document = parseDocument(readFileSync(file, 'utf8'));
  if (document.errors.length > 0) throw new SettingsError(`${file} is no longer valid YAML.`);
  keepNumbersAsWritten(document);
  const admins = document.getIn(['access', 'admins']);
  if (!isSeq(admins)) document.setIn(['access', 'admins'], [admin]);
  else if (!admins.toJSON().includes(admin)) admins.add(admin);
  await writeAtomically(file, document.toString({ lineWidth: 0, flowCollectionPadding: false }));
}

/** Reads `dataDir` as written, variables included, without loading the old config: it may be broken. */
function dataDirIn(file: string): string | undefined {
  const node = existsSync(file) && parseDocument(readFileSync(file, 'utf8')).get('dataDir', true);
  return isScalar(node) && node.value !== null ? node.source : undefined;
}
