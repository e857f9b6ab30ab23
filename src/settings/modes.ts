import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { Permission } from '../model/brief.ts';
import { parseYaml, SettingsError, toPlainData, validate } from './check.ts';
import { isFolder, readText } from './files.ts';
import { NAME } from './schema.ts';
import { flag, word } from './values.ts';

const FrontMatter = z.strictObject({
  description: word.optional(),
  permission: Permission.optional(),
  model: word.optional(),
  effort: word.optional(),
  verify: word.optional(),
  /** The objective when the mode's name is all that was typed. */
  task: word.optional(),
  scope: word.optional(),
  /** Whether the harness gets the tools to delegate. */
  coordinator: flag.optional(),
});

type Fields = z.infer<typeof FrontMatter> & { instructions?: string };

/** One layer of a mode. `harness` and `workspace` limit where it applies. */
export interface ModeFile {
  name: string;
  harness?: string;
  workspace?: string;
  fields: Fields;
}

export interface Mode extends Fields {
  name: string;
  permission: Permission;
  instructions: string;
}

/** Reads `<folder>/<mode>.md`, then `<folder>/<harness>/<mode>.md`. */
export function readModes(folder: string, workspace?: string): ModeFile[] {
  const namesIn = (path: string): string[] => (isFolder(path) ? readdirSync(path) : []);
  const filesIn = (path: string, harness?: string): ModeFile[] =>
    namesIn(path)
      .filter((name) => /^[^.].*\.md$/i.test(name) && name.toLowerCase() !== 'readme.md')
      .map((name) => ({ ...readMode(join(path, name)), harness, workspace }));
  const perHarness = namesIn(folder).flatMap((name) => filesIn(join(folder, name), name.toLowerCase()));
  return [...filesIn(folder), ...perHarness];
}

/** Later files override earlier ones field by field, so that rewording `review` does not make it writable. */
export function modeFor(
  files: readonly ModeFile[],
  name: string,
  where: { harness?: string; workspace?: string },
): Mode | undefined {
  const layers = files.filter(
    (file) =>
      file.name === name.toLowerCase() &&
      (!file.harness || file.harness === where.harness?.toLowerCase()) &&
      (!file.workspace || file.workspace === where.workspace),
  );
  if (layers.length === 0) return undefined;
  const blank: Mode = { name: name.toLowerCase(), permission: 'edit', instructions: '' };
  return Object.assign(blank, ...layers.map((layer) => layer.fields));
}

export function modeNames(files: readonly ModeFile[]): string[] {
  return [...new Set(files.map((file) => file.name))];
}

function readMode(file: string): Pick<ModeFile, 'name' | 'fields'> {
  const name = basename(file.toLowerCase(), '.md');
  if (!NAME.test(name)) throw new SettingsError(`${file}: expected a file name of one word, since it names the mode`);
  const source = readText(file).trimStart();
  const [head = '', yaml = ''] = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(source) ?? [];
  if (!head && source.startsWith('---')) throw new SettingsError(`${file}: the front matter has no closing ---`);
  // The blank line stands for the opening ---, so that an error names the file's own line.
  const fields = validate(file, FrontMatter, toPlainData(parseYaml(file, `\n${yaml}`)) ?? {});
  const instructions = source.slice(head.length).trim();
  return { name, fields: instructions ? { ...fields, instructions } : fields };
}
