import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startHost } from '../support/host.ts';
import { claude } from './support/claude.ts';
import { codex, patch } from './support/codex.ts';
import { startModel } from './support/model.ts';

const CHECK = '[ "$(cat limit.txt)" = "limit = 5" ] || { echo "the limit must be five"; exit 1; }';

test('Claude plans, Codex implements and is corrected, Fix mends the check, a person edits, Claude reviews', async () => {
  const planner = await startModel([
    { text: 'The plan: put a TOKEN-BUCKET in limit.txt.' },
    { tool: 'Read', input: { file_path: 'notes.txt' } },
    { text: 'The review: all is well.' },
  ]);
  let letCodexGoOn = () => {};
  const corrected = new Promise<void>((resolve) => {
    letCodexGoOn = resolve;
  });
  const steps = [
    codex.write('limit.txt', 'limit = 9\n'),
    codex.write('log.txt', 'logged\n'),
    { text: 'It is implemented.' },
    patch('*** Update File: limit.txt\n@@\n-limit = 9\n+limit = 5'),
    { text: 'It is mended.' },
  ];
  let isWorking = false;
  const builder = await startModel(({ conversation }) => {
    isWorking = true;
    // Codex may drop the reply that it was waiting for when the correction came, so that one does nothing.
    return conversation.includes('LOG-EACH-REFUSAL') ? steps.shift() : corrected.then(() => codex.shell('true'));
  }, codex.dialect);
  const harnesses = { claude: claude.setup(planner), codex: codex.setup(builder) };
  const { slack, repo, ask, sees } = await startHost({ harnesses, workspace: { verify: CHECK } });

  const plan = await ask('claude plan rate limiting', /✓ claude[\s\S]*TOKEN-BUCKET/);
  const { thread } = plan;
  await ask('codex build that plan', '▶ codex', { thread });
  await expect.poll(() => isWorking).toBe(true);
  await slack.mention('also LOG-EACH-REFUSAL', { thread });
  await sees(plan, /passed on: also LOG-EACH-REFUSAL/i);
  letCodexGoOn();
  const failed = await sees(plan, /✗ codex[\s\S]*verify failed[\s\S]*Passed on: also/);
  expect(builder.requests[0].conversation).toContain('put a TOKEN-BUCKET in limit.txt');
  expect(builder.requests.at(-1).conversation.match(/LOG-EACH-REFUSAL/g)).toHaveLength(1);

  await slack.click(failed, 'Fix');
  await sees(plan, /✓ codex[\s\S]*verify passed/);
  expect(builder.requests.at(-1).conversation).toMatch(/It is implemented[\s\S]*cat limit.txt.*the limit must be five/);

  const [, lane] = /codex \w+: (\S+)/.exec((await ask('where', 'held for this thread', { thread })).text);
  writeFileSync(join(lane, 'notes.txt'), 'WRITTEN-BY-HAND\n');
  await ask('claude review it', /✓ claude[\s\S]*all is well/, { thread });
  const reviewed = planner.requests.at(-1).conversation;
  for (const told of ['The plan: put', 'It is mended', 'edited notes.txt by hand', 'WRITTEN-BY-HAND'])
    expect(reviewed).toContain(told);

  await ask('integrate', 'Integrated', { thread });
  const files = await Promise.all(['limit.txt', 'log.txt', 'notes.txt'].map((path) => repo.read(path)));
  expect(files).toEqual(['limit = 5\n', 'logged\n', 'WRITTEN-BY-HAND\n']);
});
