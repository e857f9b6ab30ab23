import { type Document, parseDocument, visit, type YAMLError } from 'yaml';
import type { z } from 'zod';
import { likelyMeant } from '../util/spelling.ts';

/** A mistake in the config or on the command line. The program prints its one line and exits with code 2. */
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
  keepNumbersAsWritten(document);
  try {
    return document.toJS({ mapAsMap: true });
  } catch (cause) {
    throw new SettingsError(`${file}: ${(cause as Error).message}`);
  }
}

/** Turns `007`, `1.10` and long ids into strings, because as numbers they would lose digits. */
export function keepNumbersAsWritten(document: Document): void {
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
}

export type Interpolate = (text: string, path: PropertyKey[]) => string;

/** Turns the result of `parseYaml` into plain objects. A key with no value counts as absent. */
export function toPlainData(
  value: unknown,
  interpolate: Interpolate = (text) => text,
  path: PropertyKey[] = [],
): unknown {
  if (typeof value === 'string') return interpolate(value, path);
  // No real config is this deep. The limit ends the recursion into a YAML alias that refers to itself.
  if (path.length > 8) return undefined;
  if (Array.isArray(value)) return value.map((item, index) => toPlainData(item, interpolate, [...path, index]));
  if (!(value instanceof Map)) return value;
  // A top-level `$schema` is no setting: it tells an editor where a JSON file's schema is.
  const settings = [...value].filter(([key]) => path.length > 0 || key !== '$schema');
  const entries = settings.map(([key, item]): [string, unknown] => [
    String(key),
    toPlainData(item ?? (countsWhenEmpty([...path, key]) ? new Map() : undefined), interpolate, [...path, String(key)]),
  ]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

export function validate<T>(file: string, schema: z.ZodType<T>, data: unknown): T {
  const result = schema.safeParse(data, { error: defaultMessage, reportInput: true });
  if (result.success) return result.data;
  // A misspelt key also makes the right one go missing. The misspelling is the more useful of the two to report.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (!issue) throw new SettingsError(`${file}: not valid`);
  if (issue.code === 'unrecognized_keys')
    throw wrongKey(file, [...issue.path, ...issue.keys.slice(0, 1)], issue.message);
  const isMissing = issue.input === undefined && typeof issue.path.at(-1) !== 'number';
  throw wrongKey(file, issue.path, isMissing ? `missing; ${issue.message}` : issue.message);
}

/** The message for an issue whose schema gives none. `undefined` leaves it to zod. */
function defaultMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_key') return 'expected a name of letters, digits, dots, dashes and underscores';
  if (issue.code === 'invalid_type' && /object|record/.test(issue.expected)) return 'expected keys and values';
  if (issue.code === 'invalid_value' && issue.values.length > 1) return `expected one of ${issue.values.join(', ')}`;
  if (issue.code !== 'unrecognized_keys') return undefined;
  const known = Object.keys((issue.inst as z.ZodObject).shape);
  const meant = likelyMeant(String(issue.keys[0]), known);
  return `unknown key; expected one of ${known.join(', ')}${meant ? `. Did you mean ${meant}?` : ''}`;
}

/** Typos that the YAML parser describes in misleading words, or notices only on a later line. */
const COMMON_TYPOS: [RegExp, string][] = [
  [/^ *(?:[\w.-]+:|-)?\u00a0/, 'has a no-break space; replace it with an ordinary one'],
  [
    /^ *(?:[\w.-]+: +|- +)?[[{](?:[^"'#]|"[^"]*"|'[^']*')*\$\{/,
    `needs quotes around \${NAME}, since it is inside { } or [ ]`,
  ],
];

function syntaxProblem(error: YAMLError, source: string): string {
  const { line = 1, col = 1 } = error.linePos?.[0] ?? {};
  if (error.code === 'MULTIPLE_DOCS') return `expected one document, but another starts at line ${line}`;
  // Keep only the start of the parser's message. The rest quotes the file, which may hold a secret.
  const problem = `${error.message.split(/: | at line /)[0]} at line ${line}, column ${col}`;
  const lines = source.split('\n').slice(0, line);
  for (const [typo, hint] of COMMON_TYPOS) {
    const at = lines.findLastIndex((text) => typo.test(text));
    if (at >= 0) return `${problem}. Line ${at + 1} ${hint}`;
  }
  return problem;
}

/** A bare `web:` turns the dashboard on, and a workspace or harness with only a name must still be validated. */
function countsWhenEmpty(path: unknown[]): boolean {
  return path.length === 1 ? path[0] === 'web' : path.length === 2 && /^(workspaces|harnesses)$/.test(String(path[0]));
}
