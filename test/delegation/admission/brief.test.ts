import { describe, expect, test } from 'vitest';
import { briefFor } from '../../../src/delegation/admission/brief.ts';
import type { Brief } from '../../../src/model/brief.ts';
import type { Request } from '../../../src/model/request.ts';
import type { ModeFile } from '../../../src/settings/modes.ts';
import { ADMIN, configOf, openRig, refusalOf } from '../rig.ts';

const TUNED: ModeFile = { name: 'tuned', fields: { model: 'max', effort: 'high', verify: 'make tuned' } };

const config = configOf({
  workspaces: { shop: { path: '/shop', verify: 'make' } },
  harnesses: { claude: { model: 'balanced', effort: 'low' }, codex: { type: 'claude' } },
  defaults: { model: 'economy', maxBudgetUsd: 2 },
  modelAliases: { economy: 'haiku', balanced: 'sonnet', max: { Claude: 'opus' } },
  limits: { objectiveChars: 20 },
});
config.modes.push(TUNED);

function brief(request: Partial<Request>, harness = 'claude', git = true): Brief {
  return briefFor({ objective: 'fix it', ...request }, harness, { name: 'shop', path: '/shop', git }, config);
}

test.each([
  ['the request', { model: 'ECONOMY', mode: 'tuned' }, 'claude', 'haiku'],
  ['the mode', { mode: 'tuned' }, 'claude', 'opus'],
  ['the harness', {}, 'claude', 'sonnet'],
  ['the defaults', {}, 'codex', 'haiku'],
  ['the harness itself, if the alias has none for it', { model: 'max' }, 'codex', undefined],
  ['a name that is no alias', { model: 'constructor' }, 'claude', 'constructor'],
])('the model comes from %s', (_name, request, harness, model) => {
  expect(brief(request, harness).model).toBe(model);
});

test('effort, verify and budget come from the most particular place that has them', () => {
  expect(brief({})).toMatchObject({ effort: 'low', verify: { command: 'make', asked: false }, budgetUsd: 2 });
  expect(brief({ mode: 'tuned' })).toMatchObject({ effort: 'high', verify: { command: 'make tuned', asked: false } });
  expect(brief({ mode: 'tuned', effort: 'max', verify: 'true', budgetUsd: 1 })).toMatchObject({
    effort: 'max',
    verify: { command: 'true', asked: true },
    budgetUsd: 1,
  });
});

test("a mode's word alone stands for its task, and otherwise stays in the text", () => {
  expect(brief({ objective: 'Review.', modeWord: 'Review' })).toMatchObject({
    objective: 'Review the changes.',
    permission: 'readonly',
    focus: { kind: 'diff' },
  });
  expect(brief({ objective: 'review “a” ', modeWord: 'review' }).objective).toBe('review “a” ');
  expect(brief({ objective: 'review it', modeWord: 'review', mode: 'docs' }).mode).toBe('docs');
});

test.each([
  [{ objective: '' }, 'The task itself is missing'],
  [{ objective: 'plan:', modeWord: 'plan' }, 'as in `plan rate limiting'],
  [{ objective: 'x'.repeat(21) }, 'That is 21 characters, and a task may have 20'],
  [{ mode: 'nope' }, 'There is no mode `nope`, only `coordinate`'],
])('%j is refused', (request, words) => {
  expect(() => brief(request)).toThrow(words);
});

test("without git a mode's diff is dropped, and one that was asked for is refused", () => {
  expect(brief({ mode: 'review' }, 'claude', false).focus).toBeUndefined();
  expect(() => brief({ focus: { kind: 'diff' } }, 'claude', false)).toThrow('has no git');
});

describe('privileges', () => {
  const settings = { allowDangerous: true, defaults: { maxBudgetUsd: 2 } };
  const BOLD: ModeFile = { name: 'bold', fields: { permission: 'danger' } };

  test.each([
    [{ danger: true }, 'use the `danger` permission'],
    [{ mode: 'bold' }, 'use the `danger` permission'],
    [{ verify: 'true' }, 'use `--verify`'],
    [{ budgetUsd: 2.01 }, 'raise `--budget` above $2.00'],
    [{ resume: 'elsewhere' }, 'resume a conversation from outside this thread'],
  ])('%j takes an admin, and so does its retry', async (request, privilege) => {
    const rig = await openRig(settings);
    rig.config.modes.push(BOLD);
    const refusal = `not_allowed: Only an admin may ${privilege}.`;
    expect(await refusalOf(rig.submit(request))).toBe(refusal);
    expect(rig.tasks()).toEqual([]);
    const failed = await rig.end(await rig.ask(request, { actor: ADMIN }), 'harness_failed');
    expect(await refusalOf(rig.retry(failed))).toBe(refusal);
  });

  test('danger needs allowDangerous even from an admin, and for any one row', async () => {
    const rig = await openRig();
    rig.config.modes.push({ ...BOLD, name: 'general', harness: 'amp' });
    for (const request of [{ danger: true }, { harnesses: 'all' as const }]) {
      expect(await refusalOf(rig.submit(request, { actor: ADMIN }))).toContain('permission is switched off');
    }
  });

  test("anyone may use the whole budget, a mode's verify and the thread's own conversation", async () => {
    const rig = await openRig(settings);
    rig.config.modes.push(TUNED);
    await rig.end(await rig.ask({ budgetUsd: 2, mode: 'tuned' }), undefined, {
      runs: [{ conversation: 'ours', usage: {} }],
    });
    await rig.retire();
    expect((await rig.ask({ resume: 'ours' })).brief.resume).toBe('ours');
    expect(await refusalOf(rig.submit({ resume: 'ours' }, { thread: 'other' }))).toMatch(/^not_allowed/);
    expect(await refusalOf(rig.submit({ resume: 'ours', harnesses: 'all' }))).toContain('belongs to one agent');
  });
});
