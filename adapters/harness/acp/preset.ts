import type { Usage } from '../../../src/model/task.ts';
import type { Abilities, Harness, Job, LaunchSpec, Outcome } from '../../../src/ports/harness.ts';
import type { Call } from './calls.ts';
import type { Quirks } from './quirks.ts';
import type { PromptResult } from './wire.ts';

/** What the protocol itself offers. A preset adds what its agent is known to do besides. */
export const ACP_ABILITIES: Abilities = {
  // An agent that turns out not to resume reports a lost conversation, and the host starts afresh with a summary.
  resume: true,
  tiedToDirectory: true,
  readonly: false,
  cost: false,
  budget: false,
  approvals: true,
  tools: true,
  steer: true,
};

/** What the adapter has to know about one agent, beyond the protocol. */
export interface Preset extends Pick<Harness, 'abilities' | 'detect' | 'takeover'> {
  /** The commands that install the agent and log in to it. */
  install?: string;
  logIn?: string;
  /** What to know before logging in. It comes ahead of the agent's own words. */
  logInAdvice?: string;
  prepare(job: Job): Promise<RunPlan>;
}

export function withLogInAdvice({ logInAdvice }: Preset, outcome: Outcome): Outcome {
  const { failure } = outcome;
  if (!logInAdvice || failure?.code !== 'not_logged_in') return outcome;
  return { ...outcome, failure: { ...failure, detail: [logInAdvice, failure.detail].filter(Boolean).join('. ') } };
}

/** How to run one job. */
export interface RunPlan extends Quirks {
  spec: LaunchSpec;
  /** The session mode that carries the permission. No prompt is sent in any other. */
  mode?: string;
  /** The model is chosen on the command line, so the session leaves it alone. */
  hasModel?: boolean;
  /** Send the job's files as resource links, because nothing else tells the agent that it may read them. */
  linksFiles?: boolean;
  /** A request for permission may overtake the update that gives the call's whole input. */
  asksBeforeInput?: boolean;
  /** The tokens in a prompt's result are those of that prompt. The protocol lets them be the conversation's. */
  countsPerPrompt?: boolean;
  /** Finds a failed request to the model in a thought, or in a line that is not part of the protocol. */
  apiErrorInThought?(thought: string): string | undefined;
  apiErrorInLine?(line: string): string | undefined;
  /** Recognises a line with which the agent waits for someone to log in, where it should speak the protocol. */
  asksToLogIn?(line: string): boolean;
  /** Where a command runs, if the agent says so only in words. */
  directoryOf?(call: Call): string | undefined;
  /** The model that answered, if the session names only a way to choose one. */
  modelOf?(result: PromptResult): string | undefined;
  /** What the agent has on record about a conversation. It outranks what the protocol reports. */
  readConversation?(conversation: string): Promise<ConversationRecord | undefined>;
  /** The HTTP status behind a failed prompt, if the error leaves it out. */
  statusOfFailure?(conversation: string): Promise<number | undefined>;
  dispose?(): Promise<void>;
}

export interface ConversationRecord {
  directory: string;
  /** The totals of the whole conversation. */
  totals: Totals;
}

export type Totals = Pick<Usage, 'costUsd' | 'inputTokens' | 'outputTokens'>;
