import { z } from 'zod';
import type { HarnessEvent } from '../../../src/ports/harness.ts';
import type { Answer } from './answer.ts';
import { count, text, validItems } from './parse.ts';
import { shortPath } from './paths.ts';
import { planOf, Todos } from './plan.ts';

// The parts of Anthropic's Messages API that Claude Code and Amp both print.

export const ToolInput = z.record(z.string(), z.unknown()).catch({});
export type ToolInput = z.infer<typeof ToolInput>;

const Text = z.object({ type: z.literal('text'), text: z.string() });
const Thinking = z.object({ type: z.literal(['thinking', 'redacted_thinking']) });
const ToolUse = z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: ToolInput });
const ToolResult = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  content: z.union([z.string(), validItems(Text).transform((blocks) => blocks.map((each) => each.text).join('\n'))]),
});

export const AssistantBlocks = validItems(z.discriminatedUnion('type', [Text, Thinking, ToolUse]));
/** Only the results of tools: a user's text is the prompt, echoed. */
const UserBlocks = validItems(ToolResult);
export const User = z.object({
  type: z.literal('user'),
  parent_tool_use_id: text,
  message: z.object({ content: UserBlocks }),
  /** The tool's result as data. */
  tool_use_result: z.unknown().optional(),
});
type Block = z.infer<typeof AssistantBlocks | typeof UserBlocks>[number];

export const Tokens = z.object({
  input_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  output_tokens: count,
});

/** The size of a request. The API's `input_tokens` leaves out what went through the cache. */
export function inputTokensOf(tokens: z.infer<typeof Tokens>): number {
  return tokens.input_tokens + tokens.cache_read_input_tokens + tokens.cache_creation_input_tokens;
}

/** The inputs that say most about a tool call, best first. */
const DETAIL_INPUTS = 'command cmd file_path notebook_path pattern path url query description skill'.split(' ');

/** Paths inside `directory` are made relative to it. */
export function eventsOfBlocks(blocks: readonly Block[], directory: string): HarnessEvent[] {
  return blocks.flatMap((block): HarnessEvent[] => {
    switch (block.type) {
      case 'text':
        return block.text.trim() ? [{ type: 'words', text: block.text }] : [];
      case 'tool_use':
        return [{ type: 'tool', id: block.id, name: block.name, detail: detailOf(block.input, directory) }];
      case 'tool_result':
        return [{ type: 'tool_done', id: block.tool_use_id, output: block.content }];
      default:
        return [{ type: 'thinking' }];
    }
  });
}

/** The tools with which an agent keeps its to-do list. */
const PLAN_TOOLS = ['TodoWrite', 'TaskCreate', 'TaskUpdate', 'TaskList', 'TaskGet', 'todo_write'];

interface Spoken {
  type: 'assistant' | 'user';
  parent_tool_use_id?: string;
  message: { content: readonly Block[] };
}

/** The to-do list, if the main agent writes all of it in this message. */
export function plansOf({ parent_tool_use_id: isSubagent, message }: Spoken): HarnessEvent[] {
  const calls = isSubagent ? [] : message.content.filter((block) => block.type === 'tool_use');
  return calls.flatMap(({ name, input }) =>
    PLAN_TOOLS.includes(name) && input.todos ? planOf(Todos.parse(input.todos)) : [],
  );
}

export function addToAnswer(answer: Answer, { type, parent_tool_use_id: isSubagent, message }: Spoken): void {
  if (isSubagent) return;
  // A user's message without the result of a tool is text, such as a Stop hook's feedback.
  if (type === 'user' && message.content.length === 0) answer.hear();
  for (const block of message.content) {
    if (block.type === 'text') answer.say(block.text);
    if (block.type === 'tool_use' && !PLAN_TOOLS.includes(block.name)) answer.work();
  }
}

function detailOf(input: ToolInput, directory: string): string {
  const values = [...DETAIL_INPUTS.map((key) => input[key]), ...Object.values(input)];
  return shortPath(values.find((value) => typeof value === 'string') ?? '', directory);
}
