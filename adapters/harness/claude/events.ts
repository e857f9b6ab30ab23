import type { HarnessEvent } from '../../../src/ports/harness.ts';
import { eventsOfBlocks, plansOf } from '../shared/anthropic.ts';
import { COMPACTED } from '../shared/notices.ts';
import { describeRetry } from './failures.ts';
import type { Message } from './wire.ts';

/** The events for one message. Paths inside `directory` are made relative to it. */
export function eventsOf(message: Message, directory: string): HarnessEvent[] {
  switch (message.type) {
    case 'assistant':
      return message.error ? [] : [...eventsOfBlocks(message.message.content, directory), ...plansOf(message)];
    case 'user':
      return eventsOfBlocks(message.message.content, directory);
    case 'system':
      return systemEventsOf(message);
    default:
      return [];
  }
}

function systemEventsOf(message: Extract<Message, { type: 'system' }>): HarnessEvent[] {
  switch (message.subtype) {
    case 'init':
      return [{ type: 'session', conversation: message.session_id, model: message.model }];
    case 'thinking_tokens':
      return [{ type: 'thinking' }];
    case 'permission_denied':
      return [{ type: 'notice', text: `Denied by the permission settings: ${message.tool_name}` }];
    case 'api_retry':
      return [
        {
          type: 'notice',
          text: `Retrying (${message.attempt} of ${message.max_retries}), as ${describeRetry(message)}`,
        },
      ];
    case 'compact_boundary':
      return [COMPACTED];
    default:
      return [];
  }
}

/** The CLI goes on without an MCP server that it cannot reach, and says so only in its `init` message. */
export function toolsNoticeOf(message: Message, server: string | undefined): HarnessEvent | undefined {
  if (message.type !== 'system' || message.subtype !== 'init' || server === undefined) return undefined;
  const status = message.mcp_servers.find(({ name }) => name === server)?.status ?? 'not loaded';
  if (status === 'connected' || status === 'pending') return undefined;
  return { type: 'notice', text: `Running without the ${server} tools, as their server did not connect (${status})` };
}
