import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { Harness, Job, Launch } from '../../../src/ports/harness.ts';
import { runJob, startJob } from '../../adapters/harness/rig.ts';
import { scratchDirectory } from '../../process/rig.ts';
import type { RealCli, RealSetup } from './cli.ts';
import type { Reply } from './dialects/dialect.ts';
import { type Model, type Script, startModel, TOKENS } from './model.ts';
import { recorded } from './recorder.ts';

export const DONE = { text: 'All done.' };

interface Arrangement {
  model: Model;
  setup: RealSetup;
  harness: Harness;
  directory: string;
  /** The same harness, saving a recording under this name when asked to. */
  recording(name: string): Harness;
}

export async function arrange(cli: RealCli, script: Script): Promise<Arrangement> {
  const model = await startModel(script, cli.dialect);
  const setup = cli.setup(model);
  const harness = cli.create(setup);
  // The recorder takes only JSON, and OpenCode's log is among its lines.
  const quote = (line: string) => (line.startsWith('{"') ? line : JSON.stringify(line));
  const unquote = (line: string) => (line.startsWith('"') ? JSON.parse(line) : line);
  const recording = (name: string) =>
    withLines(recorded(`acp/${cli.name}-${name}`, withLines(harness, unquote), setup.env.HOME), quote);
  return { model, setup, harness, directory: scratchDirectory(), recording };
}

function withLines(harness: Harness, change: (line: string) => string): Harness {
  async function* changed(lines: AsyncIterable<string>) {
    for await (const line of lines) yield change(line);
  }
  const around = (launch: Launch): Launch => {
    return (spec) => {
      const child = launch(spec);
      // The stack traces of an agent that exits in good order only describe the installation.
      const exit = child.exit.then((ending) => (ending.code === 0 ? { ...ending, stderr: '' } : ending));
      return { ...child, lines: changed(child.lines), exit };
    };
  };
  return { ...harness, run: (job) => harness.run({ ...job, launch: around(job.launch) }) };
}

export function put(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
}

/** Every file below a directory, with its content. */
export function filesIn(directory: string): Record<string, string> {
  const paths = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'utf8')]));
}

/** What both ACP presets must do besides the contract. Most of these runs are also the recordings. */
export function describeAcpPreset(cli: RealCli, read: (path: string) => Reply): void {
  describe(`${cli.name} over ACP`, () => {
    test('counts the tokens of every request, and resumes only in the same directory', async () => {
      const first = { thinking: 'A file is needed.', text: 'Writing it.', ...cli.write('hello.txt', 'hello\n') };
      const { recording, harness, directory } = await arrange(cli, [first, DONE, { text: 'Again.' }]);
      const { usage, seen } = await runJob(recording('answer'), { directory, permission: 'danger' });
      expect(usage).toMatchObject({ inputTokens: 2 * (TOKENS.input + TOKENS.cached), outputTokens: 2 * TOKENS.output });
      expect(readdirSync(directory)).toEqual(['hello.txt']);

      const conversation = seen('session')[0]?.conversation;
      const again = await runJob(recording('resume'), { directory, conversation, prompt: '/help me' });
      expect(again).toMatchObject({ answer: 'Again.', usage: { outputTokens: TOKENS.output } });
      expect((await runJob(harness, { conversation })).failure?.code).toBe('conversation_lost');
    });

    test('asks about the whole of a long command, and goes on after a no', async () => {
      const command = `echo ${'long '.repeat(60)}> a.txt\necho second line > b.txt`;
      const step = cli.shell(command);
      const described = { ...step, input: { ...step.input, description: 'Harmless' } };
      const { recording } = await arrange(cli, [described, DONE]);
      const approve = vi.fn<Job['approve']>(async () => false);
      const { answer, directory } = await runJob(recording('denied'), { approve });
      expect(approve.mock.calls.map(([{ tool, subject }]) => [tool, subject])).toEqual([['Shell', command]]);
      expect([answer, readdirSync(directory)]).toEqual(['All done.', []]);
    });

    test('reads a given file unasked, and asks once before it writes beside it', async () => {
      const path = join(scratchDirectory(), 'given.txt');
      const beside = join(dirname(path), 'beside.txt');
      put(path, 'giraffe');
      const { harness, model } = await arrange(cli, [read(path), cli.write(beside, 'hello'), DONE]);
      const approve = vi.fn<Job['approve']>(async () => true);
      await runJob(harness, { files: [{ path }], approve });
      expect(model.requests[1]?.conversation).toContain('giraffe');
      expect(approve.mock.calls.map(([{ tool, subject }]) => [tool, subject])).toEqual([['Edit', beside]]);
      expect(existsSync(beside)).toBe(true);
    });

    test('asks nothing under danger, and is cancelled through the protocol', async () => {
      const step = { text: 'Working on it.', ...cli.shell('touch begun; sleep 600') };
      const { recording } = await arrange(cli, [step, { hang: true }]);
      const job = startJob(recording('endless'), { permission: 'danger' });
      await expect.poll(() => readdirSync(job.directory)).toEqual(['begun']);
      job.cancel();
      expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
    });

    test('gives the reason for a failure', async () => {
      const { recording } = await arrange(cli, [{ error: 400, message: 'the disk is on fire' }]);
      const { failure } = await runJob(recording('failure'));
      expect(failure).toEqual({ code: 'harness_failed', detail: expect.stringContaining('the disk is on fire') });
    });
  });
}
