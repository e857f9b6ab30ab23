import { shortPath } from '../shared/paths.ts';
import type { ToolCall } from './wire.ts';

/** What the updates about one tool call add up to. */
export interface Call {
  id: string;
  kind: string;
  title: string;
  input: Readonly<Record<string, unknown>>;
  paths: readonly string[];
  /** The agent's explanation before the call runs, and its output afterwards. */
  text: string;
  /** Its `tool` event has been emitted. */
  isShown?: boolean;
  /** The tool and subject that a person approved. OpenCode asks twice about a call outside the directory. */
  allowed?: string;
}

const NAMES = new Map([
  ['execute', 'Shell'],
  ['read', 'Read'],
  ['edit', 'Edit'],
  ['delete', 'Delete'],
  ['move', 'Move'],
  ['search', 'Search'],
  ['fetch', 'Fetch'],
]);
const PATH_INPUTS = ['path', 'file_path', 'filePath', 'source', 'destination'];

export function mergeCall(before: Call | undefined, update: ToolCall): Call {
  const { toolCallId: id, kind, title, rawInput, locations, content } = update;
  const input = { ...before?.input, ...rawInput };
  const named = [...locations, ...content.filter((each) => each.type === 'diff')]
    .map(({ path }) => path)
    // OpenCode lists the folder along with a file that is outside the directory.
    .filter((path) => path !== input.parentDir);
  const text = content.flatMap((each) => (each.type === 'content' ? [each.content.text] : [])).join('\n');
  return {
    ...before,
    id,
    // A request for permission may say `other` of a call whose kind is known.
    kind: kind && kind !== 'other' ? kind : (before?.kind ?? 'other'),
    title: title ?? before?.title ?? '',
    input,
    paths: named.length > 0 ? [...new Set(named)] : (before?.paths ?? []),
    text: text || (before?.text ?? ''),
  };
}

export function nameOf({ kind, title }: Call): string {
  return NAMES.get(kind) ?? (/^[\w./:-]{1,100}(?=$|\()/.exec(title)?.[0] || 'Tool');
}

export function commandOf({ input: { command } }: Call): string | undefined {
  if (!Array.isArray(command)) return typeof command === 'string' ? command : undefined;
  return command.map((word) => (/^[\w./=:@-]+$/.test(word) ? word : JSON.stringify(word))).join(' ');
}

/** Every path that the call names, as a location or in its input. */
export function pathsOf({ paths, input }: Call): string[] {
  return [...paths, ...PATH_INPUTS.map((key) => input[key]).filter((value) => typeof value === 'string')];
}

/** A line for the board. Paths inside `directory` are made relative to it. */
export function detailOf(call: Call, directory: string): string {
  if (call.kind === 'execute') return commandOf(call) ?? call.title;
  const paths = call.kind === 'search' ? [] : call.paths.length > 0 ? call.paths : pathsOf(call);
  const local = paths.map((path) => shortPath(path, directory));
  const input = Object.values(call.input).find((value) => typeof value === 'string');
  return local.join(', ') || input || (call.title === nameOf(call) ? '' : call.title);
}
