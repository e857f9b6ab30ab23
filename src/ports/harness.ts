import type { Permission } from '../model/brief.ts';
import type { TaskFailure } from '../model/failure.ts';
import type { PlanItem } from '../model/progress.ts';
import type { Usage } from '../model/task.ts';
import type { Access, AccessContext } from './sandbox.ts';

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
  /** The command with which a person continues a conversation in a terminal, from the directory that it ran in. */
  takeover?(conversation: string): string[];
}

export interface Abilities {
  /** It can continue an earlier conversation. */
  resume: boolean;
  /** It can resume only in the directory where the conversation began, and the host asks for nothing else. */
  tiedToDirectory?: boolean;
  /** The `readonly` permission really stops it from writing. */
  readonly: boolean;
  /** It reports what a run cost. */
  cost: boolean;
  /** It stops by itself at `budgetUsd`. */
  budget: boolean;
  /** It can ask before it goes beyond its permission. */
  approvals?: boolean;
  /** It takes further messages while it runs. See `Job.onSteerable`. */
  steer?: boolean;
  /** It can be given `tools`. */
  tools?: boolean;
  /** The adapter follows the CLI's documents, and has never completed a run with it. */
  unverified?: boolean;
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
  /** The top of the checkout that `directory` is a worktree of, if it is one. */
  checkout?: string;
  prompt: string;
  /**
   * The request as typed, if it begins like a slash command or a skill. If the CLI knows that one, the adapter has it
   * run as at a terminal. Otherwise `prompt`, which holds the same words, is an ordinary task.
   */
  slashCommand?: string;
  /** Files outside `directory` that the prompt names. The harness should be able to read them, and see the images. */
  files?: readonly JobFile[];
  /** A folder outside `directory` for files that are meant for people. The harness should be able to write there unasked. */
  outputs?: string;
  tools?: ToolServer;
  permission: Permission;
  /** `launch` confines the CLI and its commands to `permission`, so a command needs no approval and no other sandbox. */
  isConfined?: boolean;
  model?: string;
  effort?: string;
  budgetUsd?: number;
  /** The conversation to continue. */
  conversation?: string;
  signal: AbortSignal;
  launch: Launch;
  emit(event: HarnessEvent): void;
  /** An adapter with `steer` calls this once, as soon as the run can take a message. */
  onSteerable?(steer: Steer): void;
  /**
   * `approve` and `ask` wait for a person, perhaps for half an hour, so go on reading the CLI's output meanwhile.
   * Several may be open at once. Neither rejects: one that expires, is withdrawn or outlives its run resolves as a
   * "no".
   */
  approve(approval: Approval, withdrawn?: AbortSignal): Promise<boolean>;
  ask(question: Question, withdrawn?: AbortSignal): Promise<string | undefined>;
}

/**
 * Gives a message to a run that is under way. It resolves with `true` once the conversation has the message, and with
 * `false` if it never will. It does not reject, and settles before `run` does. Several may be open, and keep their order.
 */
export type Steer = (message: { text: string; files?: readonly JobFile[] }) => Promise<boolean>;

export interface JobFile {
  path: string;
  /** Set for an image in a form that models take, such as `image/png`. */
  imageType?: string;
}

/** An MCP server over streamable HTTP. Its tools need no approval, whatever the permission. */
export interface ToolServer {
  name: string;
  url: string;
  /** Sent as a bearer token. It must not appear on a command line. */
  token: string;
}

export interface Approval {
  /** Such as `Bash`. */
  tool: string;
  /**
   * All that the person is agreeing to, never shortened: the command, or the paths. The same tool and subject must
   * mean the same act, since "Always" answers for them from then on.
   */
  subject: string;
  /** The shell command, if running that in the job's directory is all that the call allows. */
  command?: string;
  /** The harness has not said what the call would do, so no answer may stand for a later one. */
  isOpaque?: boolean;
  /** Why the harness wants it, if it says. */
  reason?: string;
}

export interface Question {
  text: string;
  /** The answer is one of these, or the person's own words. */
  choices: string[];
}

/** What a run reports on the way. An adapter passes texts on whole, and the host masks and shortens them. */
export type HarnessEvent =
  | { type: 'session'; conversation?: string; model?: string; effort?: string }
  | { type: 'thinking' }
  | { type: 'words'; text: string }
  | { type: 'tool'; id: string; name: string; detail: string }
  | { type: 'tool_done'; id: string; output?: string }
  /** The whole of the agent's own to-do list, each time that it changes. */
  | { type: 'plan'; items: PlanItem[] }
  /** The totals of this run so far, never those of the whole conversation. */
  | { type: 'usage'; usage: Usage }
  /** Something that the person should know, such as a retry or a refused tool. */
  | { type: 'notice'; text: string };

export interface Outcome {
  /** Markdown, at most `ANSWER_CHARS` long. It may be empty, and a failed run may have one. */
  answer: string;
  /** Present if the run failed. */
  failure?: TaskFailure;
}

export const ANSWER_CHARS = 200_000;

/** Starts a process of the run. It never throws: a command that cannot start shows in `exit`. */
export type Launch = (spec: LaunchSpec) => Child;

export interface LaunchSpec {
  command: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** Deliver standard error among `lines` too. */
  mergeStderr?: boolean;
  /** Called only if the process is confined. */
  access?(context: AccessContext): Access;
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
