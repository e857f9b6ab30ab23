import type { HarnessEvent } from '../../../src/ports/harness.ts';
import { describeRetry, isHopeless } from './problems.ts';
import type { Assistant, Message, ToolInput } from './wire.ts';

/** The inputs that say most about a tool call, best first. */
const TELLING_INPUTS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'description', 'skill'];

/** What a message shows of the run. Paths inside `directory` are made relative to it. */
export function eventsOf(message: Message, directory: string): HarnessEvent[] {
  switch (message.type) {
    case 'assistant':
      return message.error ? [] : activityOf(message, directory);
    case 'user':
      return message.message.content.map(({ tool_use_id: id, content: output }) => ({ type: 'tool_done', id, output }));
    case 'control_request': {
      const { subtype, tool_name: name, input } = message.request;
      const call = [name, detailOf(input, directory)].filter(Boolean).join(': ');
      return subtype === 'can_use_tool' ? [{ type: 'notice', text: `Denied, as it needs approval: ${call}` }] : [];
    }
    case 'system':
      return systemEventsOf(message);
    case 'result':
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
      return isHopeless(message) ? [] : [{ type: 'notice', text: `Retrying, as ${describeRetry(message)}` }];
    case 'background_tasks_changed':
      return [];
  }
}

function activityOf({ message }: Assistant, directory: string): HarnessEvent[] {
  return message.content.flatMap((block): HarnessEvent[] => {
    if (block.type === 'thinking') return [{ type: 'thinking' }];
    if (block.type === 'text') return block.text.trim() ? [{ type: 'words', text: block.text }] : [];
    return [{ type: 'tool', id: block.id, name: block.name, detail: detailOf(block.input, directory) }];
  });
}

function detailOf(input: ToolInput, directory: string): string {
  const values = [...TELLING_INPUTS.map((key) => input[key]), ...Object.values(input)];
  const detail = values.find((value) => typeof value === 'string') ?? '';
  return detail.startsWith(`${directory}/`) ? detail.slice(directory.length + 1) : detail;
}
