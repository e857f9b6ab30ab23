import { isAbsolute } from 'node:path';
import type { Approval, Job } from '../../../src/ports/harness.ts';
import { quotePath } from '../shared/paths.ts';
import { type Call, commandOf, nameOf, pathsOf } from './calls.ts';
import { isSameDirectory, segmentsInside } from './paths.ts';
import type { RunPlan } from './preset.ts';

export type Verdict = 'allow' | 'reject' | 'ask';
type Scope = Pick<Job, 'permission' | 'directory' | 'files' | 'tools' | 'isConfined' | 'outputs'>;

const READS = ['read', 'search'];
const EDITS = ['edit', 'delete', 'move'];
const SHOWN_OR_HARMLESS_INPUTS = ['command', 'description', 'timeout', 'workdir', 'cwd'];
/** Files and folders with these names hold secrets, or settings that make a later run start commands. */
const PROTECTED_NAME = /^(\.git|\.gemini|\.env(\.(?!example$).*)?)$/i;

/** What the job's permission says about a call that the agent asks to make. */
export function verdictOn(
  call: Call,
  { permission, directory, files = [], tools, isConfined, outputs }: Scope,
): Verdict {
  if (permission === 'danger' || (tools && isToolOf(tools.name, call))) return 'allow';
  if (isConfined && call.kind === 'execute' && commandOf(call) !== undefined) return 'allow';
  const paths = pathsOf(call);
  const isLocal = (path: string): boolean =>
    [directory, outputs ?? []]
      .flat()
      .some((folder) => segmentsInside(path, folder)?.every((step) => !PROTECTED_NAME.test(step)));
  const isGiven = (path: string): boolean => files.some((file) => file.path === path);
  if (paths.length > 0 && commandOf(call) === undefined) {
    if (READS.includes(call.kind) && paths.every((path) => isLocal(path) || isGiven(path))) return 'allow';
    if (EDITS.includes(call.kind) && permission === 'edit' && paths.every(isLocal)) return 'allow';
  }
  return permission === 'readonly' ? 'reject' : 'ask';
}

export function approvalOf(
  call: Call,
  directory: string,
  plan: Pick<RunPlan, 'directoryOf' | 'titleIsCommand'> = {},
): Approval {
  const { description, workdir, cwd } = call.input;
  const reason = (typeof description === 'string' ? description : call.text) || undefined;
  const command = commandOf(call) ?? (plan.titleIsCommand && !hasInput(call) ? call.title : undefined);
  if (command === undefined || call.kind !== 'execute') {
    // The input is optional, and a title may be no more than the tool's name.
    const isOpaque = call.kind === 'execute' ? !hasTellingInput(call) : !hasInput(call) && !isAboutPaths(call);
    if (isOpaque) return { tool: nameOf(call), subject: [subjectOf(call), call.text].join('\n').trim(), isOpaque };
    return { tool: nameOf(call), subject: subjectOf(call), reason };
  }
  // The directory is part of the subject, because the same command does something else in another one.
  const where = [workdir, cwd, plan.directoryOf?.(call)].find((each) => typeof each === 'string');
  const subject = !where || isSameDirectory(where, directory) ? command : `cd ${quotePath(where)} && ${command}`;
  // Other inputs, such as arguments, a host or an environment, also change what the command does.
  const rest = Object.entries(call.input).filter(([key]) => !SHOWN_OR_HARMLESS_INPUTS.includes(key));
  const more = rest.length > 0 ? `\n# with ${JSON.stringify(Object.fromEntries(rest))}` : '';
  return { tool: nameOf(call), subject: subject + more, ...(subject + more === command && { command }), reason };
}

function subjectOf(call: Call): string {
  const paths = pathsOf(call);
  if (isAboutPaths(call)) {
    // The input often repeats a location in its relative form.
    const isRepeat = (path: string): boolean => !isAbsolute(path) && paths.some((each) => each.endsWith(`/${path}`));
    // A patch is of the kind `edit` even where it deletes or moves.
    const beyondEdits = String(call.input.patchText ?? '').match(/^\*\*\* (?:Delete File|Move to): .*/gm) ?? [];
    return [...new Set(paths.filter((path) => !isRepeat(path))), ...beyondEdits].join('\n');
  }
  return (
    [call.title, hasInput(call) && JSON.stringify(call.input), ...call.paths].filter(Boolean).join('\n') || call.id
  );
}

function isAboutPaths(call: Call): boolean {
  return pathsOf(call).length > 0 && [...READS, ...EDITS].includes(call.kind);
}

function hasInput({ input }: Call): boolean {
  return Object.keys(input).length > 0;
}

/** Where the command is missing, its description, time limit or directory does not say what would run. */
function hasTellingInput({ input }: Call): boolean {
  return Object.keys(input).some((key) => !SHOWN_OR_HARMLESS_INPUTS.includes(key));
}

/** The protocol does not say which server a tool belongs to, but most agents put the server's name before it. */
function isToolOf(server: string, { kind, title }: Call): boolean {
  const name = title.replace(/^mcp[_.]+/, '');
  return kind === 'other' && name.startsWith(server) && /^[_./:]+[\w-]+$/.test(name.slice(server.length));
}
