import { z } from 'zod';
import type { HarnessEvent } from '../../../src/ports/harness.ts';
import { count, validItems } from './parse.ts';
import { shortPath } from './paths.ts';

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
export const User = z.object({ type: z.literal('user'), message: z.object({ content: UserBlocks }) });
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

function detailOf(input: ToolInput, directory: string): string {
  const values = [...DETAIL_INPUTS.map((key) => input[key]), ...Object.values(input)];
  return shortPath(values.find((value) => typeof value === 'string') ?? '', directory);
}
