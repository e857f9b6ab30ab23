import type { Permission, Problem, Usage } from '../model/task.ts';

/**
 * A coding-agent CLI. An adapter translates its protocol and nothing more: the host chooses the directory, builds the
 * environment, watches for silence, and afterwards stops whatever is left of the process tree.
 */
export interface Harness {
  readonly abilities: Abilities;
  /** Resolves with the version (empty if it has none), or `undefined` when it is not installed. */
  detect(launch: Launch): Promise<string | undefined>;
  /**
   * Runs one prompt. A failure of the CLI is an outcome, not a rejection. When `signal` aborts, cancel through the
   * protocol and return; the host ends the processes shortly after in any case.
   */
  run(job: Job): Promise<Outcome>;
}

export interface Abilities {
  /** It can continue an earlier conversation. */
  resume: boolean;
  /** The `readonly` permission really stops it from writing. */
  readonly: boolean;
  /** It reports what a run cost. */
  cost: boolean;
  /** It stops by itself at `budgetUsd`. */
  budget: boolean;
}

/** A harness's entry in the config, as far as its adapter is concerned. */
export interface HarnessSetup {
  command: readonly string[];
  args: readonly string[];
  env: Readonly<Record<string, string>>;
}

export interface Job {
  /** Where `launch` starts processes. */
  directory: string;
  prompt: string;
  permission: Permission;
  model?: string;
  effort?: string;
  budgetUsd?: number;
  /** The conversation to continue. */
  conversation?: string;
  signal: AbortSignal;
  launch: Launch;
  emit(event: HarnessEvent): void;
}

/** Texts go to the host whole, up to a line's limit. It masks secrets and shortens them. */
export type HarnessEvent =
  | { type: 'session'; conversation?: string; model?: string; effort?: string }
  | { type: 'thinking' }
  | { type: 'words'; text: string }
  | { type: 'tool'; id: string; name: string; detail: string }
  | { type: 'tool_done'; id: string; output?: string }
  /** The totals of this run so far, never those of the whole conversation. */
  | { type: 'usage'; usage: Usage }
  /** Something that the person should know, such as a retry or a refused tool. */
  | { type: 'notice'; text: string };

export interface Outcome {
  /** Markdown, at most `ANSWER_CHARS` long. It may be empty, and a failed run may have one. */
  answer: string;
  /** Present if the run failed. */
  problem?: Problem;
}

export const ANSWER_CHARS = 200_000;

/** Starts a process of the run. It never throws: a command that cannot start shows in `exit`. */
export type Launch = (spec: LaunchSpec) => Child;

export interface LaunchSpec {
  command: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** Host variables to pass on besides the common ones, such as a login. A trailing `*` matches any ending. */
  inherit?: readonly string[];
  /** Deliver standard error among `lines` too. */
  mergeStderr?: boolean;
}

export interface Child {
  /** Standard output, with very long lines cut. It ends soon after the exit, even if a descendant holds the pipe. */
  lines: AsyncIterable<string>;
  /** Writing to a process that has gone does nothing. */
  write(text: string): void;
  endInput(): void;
  /** Never rejects. */
  exit: Promise<Exit>;
}

export interface Exit {
  /** Missing if a signal ended it, or if it never started. */
  code?: number;
  signal?: string;
  /** Why it could not start, such as `ENOENT`. */
  startError?: string;
  /** The last few thousand characters of standard error. */
  stderr: string;
}
