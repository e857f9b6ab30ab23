import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startHost } from '../support/host.ts';
import { makeRepo } from '../support/repo.ts';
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

test('out of quota, Claude hands its files to Codex, and the row says when the limit lifts', async () => {
  const limit = claude.longLimit(Date.now() + 7_200_000);
  const first = await startModel([{ ...claude.write('half.txt', 'half\n'), text: 'HALFWAY-THERE' }, limit]);
  const second = await startModel([codex.write('rest.txt', 'rest\n'), { text: 'Done.' }], codex.dialect);
  const harnesses = { claude: claude.setup(first), codex: codex.setup(second) };
  // Only a subscription's limit comes with a time.
  Object.assign(harnesses.claude.env, { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'dummy' });
  const config = { defaults: { harness: 'claude', fallback: ['codex'] }, notifyAfter: '0s' };
  const { slack, ask, sees } = await startHost({ harnesses, config });
  const board = await ask('write both', /✗ claude[\s\S]*✓ codex[\s\S]*2 files/);
  expect(board.text).toMatch(/✗ claude.*\nrate limited until \d{4}-\d\d-\d\d \d\d:\d\d[\s\S]*which is out of quota/);
  expect(second.requests[0].conversation).toMatch(/HALFWAY-THERE[\s\S]*You are taking it over[\s\S]*write both/);
  await sees(board, '@UALICE ✓ codex');
  expect(slack.replies(board.thread)).toHaveLength(2);
});

test('a slash command reaches Claude as one, and a full context goes on from a summary', async () => {
  const repo = await makeRepo({ '.claude/commands/ship.md': 'SHIP-THE $ARGUMENTS' });
  const tooLong = { error: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' };
  const model = await startModel(({ conversation }) => {
    if (!conversation.includes('and the rest')) return { text: 'FIRST-ANSWER' };
    return conversation.includes('This has happened in the chat thread') ? { text: 'Second answer.' } : tooLong;
  });
  const { ask } = await startHost({ repo, harnesses: { claude: claude.setup(model) } });
  const { thread } = await ask('claude /ship login', '✓ claude');
  expect(model.requests[0].conversation).toContain('SHIP-THE login');
  await ask('and the rest', /✓ claude[\s\S]*Second answer[\s\S]*context was full/, { thread });
  expect(model.requests.at(-1).conversation).toContain('FIRST-ANSWER');
});
