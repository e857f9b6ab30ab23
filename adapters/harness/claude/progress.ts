import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Usage } from '../../../src/model/task.ts';
import { inputTokensOf } from '../shared/anthropic.ts';
import { addUsage, contextShareOf } from '../shared/usage.ts';
import { type FailureContext, failureOfResult, failureOfRetry } from './failures.ts';
import type { Assistant, BackgroundTask, Message, ModelUsage, Result, Retry } from './wire.ts';

/** What the messages of one process add up to. */
export interface Progress extends FailureContext {
  resumed: boolean;
  /** A turn is under way. When background work ends, the CLI starts another by itself. */
  working: boolean;
  /** The CLI has said that it is running, and not yet that it is idle. Between two turns it stays so. */
  busy?: boolean;
  background: readonly BackgroundTask[];
  /** The first failure. Later ones are its consequences. */
  failure?: TaskFailure;
  usage: Usage;
  model?: string;
  /** The size of the main agent's latest request. */
  contextTokens?: number;
}

export function advance(progress: Progress, message: Message): Progress {
  if (message.type === 'assistant') return message.parent_tool_use_id ? progress : afterReply(progress, message);
  if (message.type === 'result') return afterResult(progress, message);
  if (message.type === 'command_lifecycle' && message.state === 'started') return { ...progress, working: true };
  if (message.type === 'rate_limit_event') {
    const { status, resetsAt } = message.rate_limit_info;
    return { ...progress, resetsAt: status === 'rejected' ? resetsAt : undefined };
  }
  if (message.type !== 'system') return progress;
  switch (message.subtype) {
    case 'init':
      return { ...progress, working: true, model: message.model, keySource: message.apiKeySource };
    case 'background_tasks_changed':
      return { ...progress, background: message.tasks };
    case 'session_state_changed':
      return { ...progress, busy: message.state !== 'idle' };
    case 'api_retry':
      return afterRetry(progress, message);
    default:
      return progress;
  }
}

/** Until the CLI has finished, its input has to stay open, or a later turn could not ask for approval. */
export function isFinished({ working, busy, background }: Progress): boolean {
  return !working && !busy && background.length === 0;
}

function afterReply(progress: Progress, { error, message: { usage } }: Assistant): Progress {
  const tokens = usage && inputTokensOf(usage);
  return { ...progress, apiError: error, refusals: 0, contextTokens: tokens || progress.contextTokens };
}

function afterRetry(progress: Progress, retry: Retry): Progress {
  const refusals = retry.error === 'authentication_failed' ? (progress.refusals ?? 0) + 1 : 0;
  return { ...progress, refusals, failure: progress.failure ?? failureOfRetry(retry, { ...progress, refusals }) };
}

function afterResult(progress: Progress, result: Result): Progress {
  return {
    ...progress,
    working: false,
    failure: progress.failure ?? failureOfResult(result, progress),
    usage: usageAfter(progress, result),
  };
}

function usageAfter({ usage, resumed, model, contextTokens }: Progress, result: Result): Usage {
  const { num_turns: turns, model_usage_since_last_result: byModel } = result;
  // The fallback is the conversation's total, which is this run's cost only if this run began the conversation.
  if (!byModel) return { ...addUsage(usage, { turns }), costUsd: resumed ? undefined : result.total_cost_usd };

  const sum = (pick: (each: ModelUsage) => number): number => Object.values(byModel).reduce((n, m) => n + pick(m), 0);
  return addUsage(usage, {
    turns,
    costUsd: sum((each) => each.costUSD),
    inputTokens: sum((each) => each.inputTokens + each.cacheReadInputTokens + each.cacheCreationInputTokens),
    outputTokens: sum((each) => each.outputTokens),
    contextShare: contextTokens && model ? contextShareOf(contextTokens, byModel[model]?.contextWindow) : undefined,
  });
}
