import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createAcpHarness, createGeminiHarness, createOpenCodeHarness } from '../../../adapters/harness/acp/index.ts';
import { createAmpHarness } from '../../../adapters/harness/amp/index.ts';
import { createClaudeHarness } from '../../../adapters/harness/claude/index.ts';
import { createCodexHarness } from '../../../adapters/harness/codex/index.ts';
import type { Harness, HarnessEvent, HarnessSetup, Outcome } from '../../../src/ports/harness.ts';
import { scratchDirectory } from '../../process/rig.ts';
import { FUZZ } from '../settings.ts';
import { type Entry, mutated, playing, recordings } from './tapes.ts';

const HANG_MS = 30_000;

const turn = (type: string, block: object) => ({
  type,
  message: { content: [block], usage: { input_tokens: 10, output_tokens: 7, max_tokens: 1000 } },
  parent_tool_use_id: null,
});
/** Amp cannot be recorded without its service, so this follows its documented format. */
const AMP = [
  { type: 'result', subtype: 'success', is_error: false, result: 'All done.', num_turns: 2 },
  { type: 'result', subtype: 'error_during_execution', is_error: true, error: 'the disk is on fire' },
].map((result) =>
  [
    { type: 'system', subtype: 'init', session_id: 'T-1', tools: ['Bash'] },
    turn('assistant', { type: 'tool_use', id: 'one', name: 'Bash', input: { cmd: 'ls' } }),
    turn('user', { type: 'tool_result', tool_use_id: 'one', content: 'a.txt', is_error: false }),
    turn('assistant', { type: 'text', text: 'All done.' }),
    result,
  ].map((out) => ({ out })),
);

const openCode = (setup: HarnessSetup): Harness =>
  createOpenCodeHarness(setup, async () => ({ args: [], env: {}, read: async () => undefined, watch: async () => {} }));

test.each<[string, (setup: HarnessSetup) => Harness, Entry[][]]>([
  ['Claude Code', createClaudeHarness, recordings('claude')],
  ['Codex', createCodexHarness, recordings('codex')],
  ['Amp', createAmpHarness, AMP],
  ['ACP', createAcpHarness, recordings('acp')],
  ['Gemini CLI', createGeminiHarness, recordings('acp', 'gemini')],
  ['OpenCode', openCode, recordings('acp', 'opencode')],
])('%s: a damaged stream ends in an outcome', async (_, create, tapes) => {
  const directory = scratchDirectory();
  const harness = create({ command: ['never-started'], args: [], env: { HOME: directory, GEMINI_CLI_HOME: '' } });
  const ends = new Set<string>();
  const property = fc.asyncProperty(mutated(tapes), fc.nat(1), fc.boolean(), async (tape, code, allows) => {
    const events: HarnessEvent[] = [];
    const { answer, failure }: Outcome = await harness.run({
      directory,
      prompt: 'Do the task.',
      permission: 'edit',
      signal: new AbortController().signal,
      launch: () => playing(tape, code),
      emit: (event) => events.push(event),
      approve: async () => allows,
      ask: async () => (allows ? 'yes' : undefined),
    });
    ends.add(failure ? 'failed' : 'succeeded');
    expect(
      [answer, failure?.detail ?? '', ...events.flatMap(textsOf)].filter((text) => typeof text !== 'string'),
    ).toEqual([]);
    const figures = events.flatMap((event) => (event.type === 'usage' ? Object.values(event.usage) : []));
    // JSON has no such numbers, so the task's record could not be read back.
    expect(figures.filter((figure) => typeof figure === 'number' && !Number.isFinite(figure))).toEqual([]);
  });
  await fc.assert(property, { ...FUZZ, timeout: HANG_MS });
  // Otherwise the tapes never got past the handshake.
  expect([...ends].sort()).toEqual(['failed', 'succeeded']);
});

function textsOf(event: HarnessEvent): unknown[] {
  if (event.type === 'tool') return [event.id, event.name, event.detail];
  if (event.type === 'tool_done') return [event.id, event.output ?? ''];
  if (event.type === 'plan') return event.items.map(({ text }) => text);
  if (event.type === 'session') return [event.conversation ?? '', event.model ?? '', event.effort ?? ''];
  return event.type === 'words' || event.type === 'notice' ? [event.text] : [];
}
