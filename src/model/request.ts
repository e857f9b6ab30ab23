import type { Focus, Information, Source } from './brief.ts';
import { plain, type Text } from './text.ts';

/** A person who is allowed to use the bot. */
export interface Actor {
  person: string;
  admin: boolean;
}

/** What a person asked for, before any default is applied. */
export interface Request {
  /** As typed. Empty if there was none, and a mode's default task may stand in. */
  objective: string;
  harnesses?: 'all' | string[];
  /** From `--mode`. */
  mode?: string;
  /** The mode that the text begins with. It is part of the objective too. */
  modeWord?: string;
  workspace?: string;
  model?: string;
  effort?: string;
  focus?: Focus;
  budgetUsd?: number;
  verify?: string;
  resume?: string;
  on?: string;
  branch?: string;
  fresh?: boolean;
  noQueue?: boolean;
  /** It waits for a running task, and is never passed on to it. */
  queue?: boolean;
  danger?: boolean;
  source?: Source;
  /** Material for the agent, such as an alert or a check's output. It is quoted in the prompt, and never parsed. */
  information?: Information;
}

type RefusalCode =
  'bad_request' | 'not_allowed' | 'no_target' | 'ambiguous' | 'wrong_state' | 'limit' | 'busy' | 'unavailable';

/** One way to go on after a refusal: the same input with another `target` or `argument`, or else another `command`. */
export interface Choice {
  label: Text;
  command?: string;
  target: string;
  argument?: string;
}

/** A request or a command was refused and changed nothing. `text` tells the person why. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly text: Text;
  readonly choices: readonly Choice[];

  constructor(code: RefusalCode, text: Text, choices: readonly Choice[] = []) {
    super(plain(text));
    this.code = code;
    this.text = text;
    this.choices = choices;
  }
}

export function mayActOn(actor: Actor, task: { person: string }): boolean {
  return actor.admin || actor.person === task.person;
}

/** Reads `diff`, `pr`, `candidates`, or paths with commas between them. */
export function focusOf(scope: string): Focus {
  const kind = scope.toLowerCase();
  if (kind === 'diff' || kind === 'pr') return { kind };
  if (kind === 'candidates') return { kind, tasks: [] };
  return { kind: 'paths', paths: scope.split(/\s*,\s*/).filter(Boolean) };
}

/** A model, an effort or a conversation reaches a command line, so it must not look like an option. */
export function isOptionSafe(value: string): boolean {
  return /^\w[\w.:/@[\]+-]{0,200}$/.test(value);
}

/** Whether a request begins as a harness's own command does, such as `/compact`. A path such as `/etc/hosts` does not. */
export function isSlashCommand(objective: string): boolean {
  return /^\/[a-z][\w:-]*(?:\s|$)/i.test(objective);
}
