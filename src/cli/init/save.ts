import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isScalar, isSeq, parseDocument, visit } from 'yaml';
import { SettingsError } from '../../settings/check.ts';
import { type Config, parseConfig } from '../../settings/config.ts';
import { type Plan, renderConfig } from './render.ts';

/** It is loaded first, so that a config which would not start never replaces one. */
export function saveConfig(file: string, plan: Plan, overwrite: boolean): Config {
  const source = renderConfig({ ...plan, dataDir: overwrite ? dataDirIn(file) : undefined });
  const config = parseConfig(file, source, process.env);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(file, source, { flag: overwrite ? 'w' : 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    throw new SettingsError(`${file} exists. --force overwrites it.`);
  }
  return config;
}

/** The file is read again, since it may have been edited during the wait for the code. */
export function addAdmin(file: string, admin: string): void {
  const document = parseDocument(readFileSync(file, 'utf8'));
  if (document.errors.length > 0) throw new SettingsError(`${file} is no longer valid YAML.`);
  visit(document, {
    Scalar(_key, node) {
      // `007` and long ids would not survive as numbers.
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
  const admins = document.getIn(['access', 'admins']);
  if (!isSeq(admins)) document.setIn(['access', 'admins'], [admin]);
  else if (!admins.toJSON().includes(admin)) admins.add(admin);
  writeFileSync(file, document.toString({ lineWidth: 0, flowCollectionPadding: false }));
}

/** As written, variables included. The rest of the old config need not load, which may be why it is being replaced. */
function dataDirIn(file: string): string | undefined {
  const node = existsSync(file) && parseDocument(readFileSync(file, 'utf8')).get('dataDir', true);
  return isScalar(node) && node.value !== null ? node.source : undefined;
}
