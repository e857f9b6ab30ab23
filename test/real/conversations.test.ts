import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Job } from '../../src/ports/harness.ts';
import { type FinishedJob, startJob } from '../adapters/harness/rig.ts';
import { DONE, put } from './support/acp.ts';
import { claude } from './support/claude.ts';
import { arrangeLane, type RealCli, type RealSetup } from './support/cli.ts';
import { codex, trustHooks } from './support/codex.ts';
import type { Reply } from './support/dialects/dialect.ts';
import { GEMINI_SETTINGS, gemini } from './support/gemini.ts';
import { opencode } from './support/opencode.ts';

const COMPACTED = expect.stringMatching(/^Compacted the conversation/);
const SKILL = '---\nname: ship\ndescription: Ships a feature\n---\nFollow the zebra checklist.';

const named = <Rest extends unknown[]>(...rows: [RealCli, ...Rest][]) =>
  rows.map(([cli, ...rest]): [string, RealCli, ...Rest] => [cli.name, cli, ...rest]);
const typed = (slashCommand: string): Partial<Job> => ({ slashCommand, prompt: `The ordinary task: ${slashCommand}` });
const conversationOf = ({ seen }: FinishedJob) => seen('session')[0]?.conversation;

describe('a Stop hook', () => {
  const ONCE = 'test -f once || { touch once; echo Write it down >&2; exit 2; }';
  const hook = (command: string) => [{ hooks: [{ type: 'command', command }] }];
  const hookCodex = (setup: RealSetup, command: string) => {
    put(join(setup.env.HOME, '.codex/hooks.json'), { hooks: { Stop: hook(command) } });
    return trustHooks(setup);
  };

  test.each(
    named<[(setup: RealSetup) => unknown]>(
      [claude, ({ env }) => put(join(env.HOME, '.claude/settings.json'), { hooks: { Stop: hook(ONCE) } })],
      [codex, (setup) => hookCodex(setup, ONCE)],
      [
        gemini,
        ({ env }) =>
          put(join(env.HOME, '.gemini/settings.json'), { ...GEMINI_SETTINGS, hooks: { AfterAgent: hook(ONCE) } }),
      ],
    ),
  )('that makes %s go on adds to the answer', async (_, cli, install) => {
    const steps = [
      { text: 'Looking.', ...cli.write('a.txt', 'a\n') },
      { text: 'The real answer.' },
      cli.write('b.txt', 'b\n'),
      { text: 'Noted.' },
    ];
    const { run, setup } = await arrangeLane(cli, steps);
    await install(setup);
    expect((await run()).answer).toBe('The real answer.\n\nNoted.');
  });

  test('does not leave a message to Codex unanswered', async () => {
    const { harness, place, setup, has } = await arrangeLane(codex, [{ text: 'First.' }, { text: 'Second.' }]);
    await hookCodex(setup, 'touch hooked; until test -f sent; do sleep 0.05; done');
    const job = startJob(harness, place);
    await expect.poll(() => has('hooked')).toBe(true);
    const taken = (await job.steerable)({ text: 'One more thing.' });
    setImmediate(() => put(join(place.directory, 'sent'), ''));
    expect((await job.outcome).answer).toBe((await taken) ? 'First.\n\nSecond.' : 'First.');
  });
});

test.each(named<[]>([claude], [codex], [opencode]))('%s compacts a full context, and goes on', async (_, cli) => {
  const steps = [cli.write('a.txt', 'a\n'), { ...cli.write('b.txt', 'b\n'), inputTokens: 990_000 }];
  const { run } = await arrangeLane(cli, () => steps.shift() ?? DONE);
  const { answer, failure, notices } = await run();
  expect({ answer, failure, notices }).toEqual({ answer: 'All done.', notices: expect.arrayContaining([COMPACTED]) });
});

describe('a slash command', () => {
  test.each(named<[string]>([claude, '.claude'], [codex, '.agents'], [opencode, '.config/opencode']))(
    'runs a skill of %s, compacts, and is otherwise an ordinary task',
    async (_, cli, folder) => {
      const { run, setup, model } = await arrangeLane(cli, () => DONE);
      put(join(setup.env.HOME, folder, 'skills/ship/SKILL.md'), SKILL);
      const shipped = await run(typed('/ship the-login'));
      expect(shipped.answer).toBe('All done.');
      expect(model.requests[0]?.conversation).toMatch(/zebra checklist/);
      expect(model.requests[0]?.conversation).toMatch(/the-login/);
      expect(model.requests[0]?.conversation).not.toContain('ordinary task');

      const conversation = conversationOf(shipped);
      const { answer, failure, notices } = await run({ conversation, ...typed('/compact') });
      expect({ answer, failure, notices }).toEqual({ answer: '', notices: expect.arrayContaining([COMPACTED]) });

      await run({ conversation, ...typed('/etc is missing') });
      expect(model.requests.at(-1)?.conversation).toContain('The ordinary task: /etc is missing');
    },
  );

  test('of Codex reviews the changes', async () => {
    const { run, model } = await arrangeLane(codex, () => ({ text: 'Looks right.' }));
    expect(await run(typed('/review the zebra'))).toEqual(expect.objectContaining({ answer: 'Looks right.' }));
    expect(JSON.stringify(model.requests[0]?.body)).toMatch(/review.*the zebra/is);
  });

  test('of Gemini CLI answers without the model', async () => {
    const { run, model } = await arrangeLane(gemini, []);
    expect([(await run(typed('/about'))).answer, model.requests]).toEqual([
      expect.stringContaining(gemini.version),
      [],
    ]);
  });

  test.each(
    named<[string]>(
      [claude, '/settings theme=dark'],
      [claude, '/heapdump'],
      [gemini, '/init'],
      [opencode, '/init !`touch ran`'],
    ),
  )('of %s that would go beyond the permission is refused (%#)', async (_, cli, command) => {
    const { run, model, has } = await arrangeLane(cli, []);
    const { failure } = await run({ ...typed(command), permission: 'readonly' });
    expect(failure?.detail).toContain("acts outside this task's permission");
    expect([model.requests, has('ran'), has('GEMINI.md')]).toEqual([[], false, false]);
  });

  test('of Claude Code gives a read-only task no shell', async () => {
    const { run, place, has } = await arrangeLane(claude, [claude.shell('touch ran'), DONE]);
    put(join(place.directory, '.claude/commands/ship.md'), '---\nallowed-tools: Bash\n---\nFirst !`touch ran`');
    await run({ ...typed('/ship'), permission: 'readonly' });
    expect(has('ran')).toBe(false);
  });
});

describe('the to-do list', () => {
  const todos = (...statuses: string[]) =>
    statuses.map((status, index) => ({ content: `Step ${index + 1}`, status, activeForm: 'On it', priority: 'high' }));
  const claudeTasks = [
    ...['Step 1', 'Step 2'].map((subject) => ({ tool: 'TaskCreate', input: { subject, description: 'A step' } })),
    { tool: 'TaskUpdate', input: { taskId: '2', status: 'in_progress' } },
    { tool: 'TaskUpdate', input: { taskId: '1', status: 'completed' } },
  ];
  const list = todos('completed', 'in_progress');

  test.each(
    named<[Reply[], Partial<RealSetup['env']>, string[]]>(
      [claude, claudeTasks, { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1' }, []],
      [
        claude,
        [{ tool: 'TodoWrite', input: { todos: list } }],
        { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1', CLAUDE_CODE_ENABLE_TASKS: '0' },
        [],
      ],
      [
        codex,
        [{ tool: 'update_plan', input: { plan: list.map(({ content: step, status }) => ({ step, status })) } }],
        {},
        ['-c', 'tools.update_plan.enabled=true'],
      ],
      [opencode, [{ tool: 'todowrite', input: { todos: list } }], {}, []],
    ),
  )('of %s is reported, and ticking it off does not hide the answer (%#)', async (_, cli, steps, env, args) => {
    const { run, setup } = await arrangeLane(cli, [
      ...steps.slice(0, -1),
      { text: 'The real answer.', ...steps.at(-1) },
      DONE,
    ]);
    Object.assign(setup.env, env);
    setup.args.push(...args);
    const { seen, answer } = await run();
    expect(seen('plan').at(-1)?.items).toEqual([
      { text: 'Step 1', state: 'done' },
      { text: 'Step 2', state: 'active' },
    ]);
    expect(answer).toBe('The real answer.\n\nAll done.');
  });
});
