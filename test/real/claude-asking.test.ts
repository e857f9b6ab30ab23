import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { Harness, Job } from '../../src/ports/harness.ts';
import { runJob, startJob, unanswered } from '../adapters/harness/rig.ts';
import { arrangeClaude as arrange, claude } from './support/claude.ts';

const DONE = { text: 'All done.' };
const COMMAND = `node -e "fs.appendFileSync('ran', 'x')"`;
const option = (label: string, description: string) => ({ label, description });
const QUESTIONS = [
  {
    question: 'Which colour?',
    header: 'Colour',
    multiSelect: false,
    options: [option('Red', 'Warm'), option('Blue', 'Cool')],
  },
  {
    question: 'Which sizes?',
    header: 'Sizes',
    multiSelect: true,
    options: [option('S', 'Small'), option('L', 'Large')],
  },
];
const ASK = { tool: 'AskUserQuestion', input: { questions: QUESTIONS } };
const AGENT = { tool: 'Agent', input: { description: 'Search', prompt: 'SUBTASK', run_in_background: true } };

describe('approvals', () => {
  test('each one holds once, for a command or a path', async () => {
    const { setup, recording } = await arrange([
      claude.shell(COMMAND),
      claude.shell(COMMAND),
      claude.write('../outside', ''),
      DONE,
    ]);
    const directory = join(setup.env.HOME, 'lane');
    mkdirSync(directory);
    const outside = join(setup.env.HOME, 'outside');
    const approve = vi.fn<Job['approve']>(async ({ tool }) => tool === 'Bash');
    expect((await runJob(recording('approval'), { directory, approve })).answer).toBe('All done.');
    expect(approve.mock.calls.map(([{ subject }]) => subject)).toEqual([COMMAND, COMMAND, outside]);
    expect([readdirSync(directory), existsSync(outside)]).toEqual([['ran'], false]);
  });

  test('a cancelled run withdraws the one that is open', async () => {
    const approve = vi.fn<Job['approve']>((_, withdrawn) => unanswered(withdrawn, true));
    const job = startJob((await arrange([claude.shell(COMMAND), DONE])).recording('withdrawn'), { approve });
    await expect.poll(() => approve).toHaveBeenCalled();
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
    expect([approve.mock.calls[0]?.[1]?.aborted, readdirSync(job.directory)]).toEqual([true, []]);
  });

  test('a subagent asks too, even after the first answer', async () => {
    const { harness } = await arrange(async ({ conversation }) => {
      if (conversation.includes('FINDING')) return DONE;
      if (conversation.includes('"name":"Agent"')) return { text: 'Searching.' };
      if (!conversation.includes('SUBTASK')) return AGENT;
      if (conversation.includes('tool_result')) return { text: 'FINDING' };
      await expect.poll(() => job.seen('usage')).toHaveLength(1);
      return claude.shell(COMMAND);
    });
    const job = startJob(harness, { approve: async ({ subject }) => subject === COMMAND });
    expect(await job.outcome).toEqual({ answer: 'Searching.\n\nAll done.' });
    expect(readdirSync(job.directory)).toEqual(['ran']);
  });

  test('the turn after a subagent asks too, when the subagent ended before the first answer', async () => {
    const { harness } = await arrange(async ({ conversation }) => {
      if (conversation.includes('appendFileSync')) return DONE;
      if (conversation.includes('FINDING')) return claude.shell(COMMAND);
      if (!conversation.includes('SUBTASK')) return AGENT;
      if (!conversation.includes('"name":"Agent"')) {
        await expect.poll(() => isAnswering).toBe(true);
        return { text: 'FINDING' };
      }
      isAnswering = true;
      await expect.poll(() => printed).toContain('task_notification');
      return { text: 'Searching.' };
    });
    let isAnswering = false;
    let printed = '';
    const job = startJob(
      overheard(harness, (line) => (printed += line)),
      { approve: async () => true },
    );
    expect(await job.outcome).toEqual({ answer: 'Searching.\n\nAll done.' });
    expect(readdirSync(job.directory)).toEqual(['ran']);
  });
});

describe('questions', () => {
  test.each(['readonly', 'edit', 'danger'] as const)('are asked in turn when %s', async (permission) => {
    const { model, harness, recording } = await arrange([ASK, DONE], { env: { IS_SANDBOX: '1' } });
    const ask = vi.fn<Job['ask']>().mockResolvedValueOnce('Blue').mockResolvedValueOnce('enormous');
    const job = await runJob(permission === 'edit' ? recording('question') : harness, { permission, ask });
    expect(job.answer).toBe('All done.');
    expect(model.requests[1]?.conversation).toMatch(/tool_result.*colour.*Blue.*sizes.*enormous/);
  });

  test.each([
    [undefined, /tool_result.*Nobody answered/],
    ['Blue', /tool_result.*colour.*Blue/],
  ])('the turn goes on when the only answer is %s', async (answer, told) => {
    const { model, harness } = await arrange([ASK, DONE]);
    expect((await runJob(harness, { ask: vi.fn<Job['ask']>().mockResolvedValueOnce(answer) })).answer).toBe(
      'All done.',
    );
    expect(model.requests[1]?.conversation).toMatch(told);
  });
});

function overheard(harness: Harness, onLine: (line: string) => void): Harness {
  async function* tap(lines: AsyncIterable<string>) {
    for await (const line of lines) {
      onLine(line);
      yield line;
    }
  }
  return {
    ...harness,
    run: (job) =>
      harness.run({
        ...job,
        launch(spec) {
          const child = job.launch(spec);
          return { ...child, lines: tap(child.lines) };
        },
      }),
  };
}
