import { parseDocument, visit, type YAMLError } from 'yaml';
import type { z } from 'zod';
import { likelyMeant } from '../util/spelling.ts';

/** A wrong setting or a wrong call, in one line. It ends the program with exit code 2. */
export class SettingsError extends Error {}

export function wrongKey(file: string, path: readonly PropertyKey[], problem: string): SettingsError {
  const key = path.map((part, i) => (typeof part === 'number' ? `[${part}]` : `${i ? '.' : ''}${String(part)}`));
  return new SettingsError([file, key.join(''), problem].filter(Boolean).join(': '));
}

/** Maps come back as `Map`s, because an object would move a key such as `2024` to the front. */
export function parseYaml(file: string, source: string): unknown {
  // At the level `silent`, a second document would be dropped without an error.
  const document = parseDocument(source, { merge: true, logLevel: 'error' });
  const [error] = [...document.errors, ...document.warnings];
  if (error) throw new SettingsError(`${file}: ${syntaxProblem(error, source)}`);
  visit(document, {
    Scalar(_key, node) {
      // `007`, `1.10` and long ids would not survive as numbers.
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
  try {
    return document.toJS({ mapAsMap: true });
  } catch (cause) {
    throw new SettingsError(`${file}: ${(cause as Error).message}`);
  }
}

/** Turns parsed YAML into plain data, passing each string through `fill`. A key with no value counts as absent. */
export function plainData(
  value: unknown,
  fill: (text: string, path: PropertyKey[]) => string = (text) => text,
  path: PropertyKey[] = [],
): unknown {
  if (typeof value === 'string') return fill(value, path);
  // Only an alias that refers to itself gets this deep.
  if (path.length > 8) return undefined;
  if (Array.isArray(value)) return value.map((item, index) => plainData(item, fill, [...path, index]));
  if (!(value instanceof Map)) return value;
  // That is how a JSON file names its schema to an editor.
  const settings = [...value].filter(([key]) => path.length > 0 || key !== '$schema');
  const entries = settings.map(([key, item]): [string, unknown] => [
    String(key),
    plainData(item ?? (isSection([...path, key]) ? new Map() : undefined), fill, [...path, String(key)]),
  ]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

export function checked<T>(file: string, schema: z.ZodType<T>, data: unknown): T {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  // A misspelt key also makes the right one go missing, and the misspelling is the useful half.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (!issue) throw new SettingsError(`${file}: not valid`);
  if (issue.code === 'unrecognized_keys') {
    const known = keysAt(schema, issue.path);
    const [key = ''] = issue.keys;
    throw wrongKey(file, [...issue.path, key], `unknown key; expected one of ${known.join(', ')}${guess(key, known)}`);
  }
  throw wrongKey(file, issue.path, expectation(issue, data));
}

function guess(key: string, known: readonly string[]): string {
  const meant = likelyMeant(key, known);
  return meant === undefined ? '' : `. Did you mean ${meant}?`;
}

/** Slips that the parser reports in other words, or only on a later line. */
const SLIPS: [RegExp, string][] = [
  [/^ *(?:[\w.-]+:|-)?\u00a0/, 'has a no-break space; replace it with an ordinary one'],
  [
    /^ *(?:[\w.-]+: +|- +)?[[{](?:[^"'#]|"[^"]*"|'[^']*')*\$\{/,
    `needs quotes around \${NAME}, since it is inside { } or [ ]`,
  ],
];

function syntaxProblem(error: YAMLError, source: string): string {
  const { line = 1, col = 1 } = error.linePos?.[0] ?? {};
  if (error.code === 'MULTIPLE_DOCS') return `expected one document, but another starts at line ${line}`;
  // The parser goes on to quote the file, which may hold a secret.
  const problem = `${error.message.split(/: | at line /)[0]} at line ${line}, column ${col}`;
  const lines = source.split('\n').slice(0, line);
  for (const [slip, hint] of SLIPS) {
    const at = lines.findLastIndex((text) => slip.test(text));
    if (at >= 0) return `${problem}. Line ${at + 1} ${hint}`;
  }
  return problem;
}

/** Where a bare `key:` says something: `web:` turns the page on, and a named entry must still be checked. */
function isSection(path: unknown[]): boolean {
  return path.length === 1 ? path[0] === 'web' : path.length === 2 && /^(workspaces|harnesses)$/.test(String(path[0]));
}

function expectation(issue: z.core.$ZodIssue, data: unknown): string {
  if (issue.code === 'invalid_key') return 'expected a name of letters, digits, dots, dashes and underscores';
  if (issue.code === 'invalid_type' && /object|record/.test(issue.expected)) return 'expected keys and values';
  const found = issue.path.reduce<unknown>((inner, key) => (inner as Record<PropertyKey, unknown>)?.[key], data);
  const isChoice = issue.code === 'invalid_value' && issue.values.length > 1;
  const message = isChoice ? `expected one of ${issue.values.join(', ')}` : issue.message;
  return found === undefined && typeof issue.path.at(-1) !== 'number' ? `missing; ${message}` : message;
}

interface Definition {
  innerType?: z.ZodType;
  valueType?: z.ZodType;
  shape?: Record<PropertyKey, z.ZodType>;
}

function keysAt(schema: z.ZodType | undefined, path: readonly PropertyKey[]): string[] {
  const { innerType, valueType, shape } = (schema?.def ?? {}) as Definition;
  if (innerType) return keysAt(innerType, path);
  const [key, ...rest] = path;
  return key === undefined ? Object.keys(shape ?? {}) : keysAt(valueType ?? shape?.[key], rest);
}
