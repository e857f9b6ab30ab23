import type { HarnessEvent } from '../../../src/ports/harness.ts';
import { COMPACTED } from '../shared/notices.ts';
import { shortPath } from '../shared/paths.ts';
import { describeError } from './failures.ts';
import { unwrapShell } from './shell.ts';
import type { Item, Notification } from './wire.ts';

type ToolItem = Exclude<Item, { type: 'agentMessage' | 'reasoning' | 'userMessage' | 'hookPrompt' }>;

const PLAIN_NAMES = { sleep: 'Sleep', imageGeneration: 'Draw', contextCompaction: 'Compact' };

export function isTool(item: Item): item is ToolItem {
  return 'id' in item;
}

/** The events for one notification. Paths inside `directory` are made relative to it. */
export function eventsOf({ method, params }: Notification, directory: string): HarnessEvent[] {
  switch (method) {
    case 'item/started': {
      const { item } = params;
      if (item.type === 'reasoning') return [{ type: 'thinking' }];
      return isTool(item) ? [{ type: 'tool', id: item.id, ...callOf(item, directory) }] : [];
    }
    case 'item/completed': {
      const { item } = params;
      if (item.type === 'agentMessage') return item.text.trim() ? [{ type: 'words', text: item.text }] : [];
      if (!isTool(item)) return [];
      const done: HarnessEvent = { type: 'tool_done', id: item.id, output: outputOf(item) };
      return item.type === 'contextCompaction' ? [done, COMPACTED] : [done];
    }
    case 'error':
      if (!params.willRetry) return [];
      return [{ type: 'notice', text: `Retrying after an error: ${describeError(params.error)}` }];
    case 'warning':
      return [{ type: 'notice', text: params.message }];
    default:
      return [];
  }
}

function callOf(item: ToolItem, directory: string): { name: string; detail: string } {
  switch (item.type) {
    case 'commandExecution':
      return { name: 'Shell', detail: unwrapShell(item.command) };
    case 'fileChange':
      return { name: 'Edit', detail: item.changes.map(({ path }) => shortPath(path, directory)).join(', ') };
    case 'mcpToolCall': {
      const detail = Object.values(item.arguments).find((value) => typeof value === 'string') ?? '';
      return { name: `${item.server}.${item.tool}`, detail };
    }
    case 'collabAgentToolCall':
      return { name: 'Agent', detail: item.prompt ?? item.tool };
    case 'webSearch':
      return { name: 'Search', detail: item.query ?? '' };
    case 'imageView':
      return { name: 'View', detail: shortPath(item.path, directory) };
    default:
      return { name: PLAIN_NAMES[item.type], detail: '' };
  }
}

function outputOf(item: ToolItem): string | undefined {
  if (item.type === 'commandExecution') return item.aggregatedOutput;
  if (item.type !== 'mcpToolCall') return undefined;
  return item.error?.message ?? item.result?.content.flatMap(({ text }) => text ?? []).join('\n');
}
