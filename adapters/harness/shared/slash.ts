import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Job } from '../../../src/ports/harness.ts';

export interface SlashCommand {
  name: string;
  /** What follows the name. */
  rest: string;
  /** The whole line, as the CLI should get it. */
  text: string;
}

/** Commands that a CLI carries out by itself, beyond any permission: they change its settings, its login or its checks. */
const UNCHECKED =
  /^(config|settings|permissions?|approvals?|auto-approve|allow-all|yolo|afk|mode|sandbox|add-dir|log(in|out)|mcp|hooks|extensions|plugins?|restore)$/;

/** CLIs take a text that begins with `/` or `$` for a command of their own, even after a space. */
export function asPlainText(text: string): string {
  return /^\s*[/$]/.test(text) ? `Task: ${text}` : text;
}

/** A command takes the place of the prompt, which would have named the job's files, so it names them itself. */
export function slashCommandOf({ slashCommand = '', files = [] }: Job): SlashCommand | undefined {
  const [, name, words] = /^\/(\S+)(.*)/s.exec(slashCommand) ?? [];
  if (name === undefined) return undefined;
  const rest = [words, ...files.map(({ path }) => `Attached: ${path}`)].join('\n').trim();
  return { name, rest, text: `/${name} ${rest}`.trim() };
}

/** Why the job may not run a command that its CLI knows. `isUnchecked` is what the adapter knows of that command. */
export function refusalOf(name: string, { permission }: Job, isUnchecked = false): TaskFailure | undefined {
  if (permission === 'danger' || !(isUnchecked || UNCHECKED.test(name))) return undefined;
  return { code: 'harness_failed', detail: `/${name} acts outside this task's permission. Run it at a terminal` };
}
