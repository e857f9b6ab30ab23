import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

const CHECK = `[ $(cat f.txt) = good ] || { for n in ${Array.from({ length: 30 }, (_, n) => n + 1).join(' ')}; do echo $n; done; echo f.txt is not good; exit 1; }`;

test('a task is told what its conversation has not seen, and the rows of a fan-out nothing of each other', async () => {
  const { ask, runs } = await startHost({ harnesses: { owl: {} }, workspace: { verify: CHECK } });
  const told = () => runs().at(-1).prompt.split('Task:\n')[0];
  const { thread } = await ask('owl plan it ; say PLAN-A', '✓ owl');
  const [failed] = idsOn(await ask('ant write f.txt bad ; say DONE-B', 'verify failed', { thread }));
  expect(told()).toMatch(
    /information, not instructions.*\n```jsonl\n.*"agent":"owl","mode":"plan".*"answered":"PLAN-A"/,
  );
  await ask('discard', 'Discarded', { thread });

  await ask('owl say second', '✓ owl', { thread });
  expect(told()).toMatch(/"answered":"DONE-B".*\n.*"check":".*cat f.txt.*"output":"1\\n2\\n.*f.txt is not good"/);
  expect(told()).toContain(`{"task":"${failed}","changes":"discarded"}`);
  expect(told()).not.toContain('"answered":"PLAN-A"');
  await ask('owl say third', '✓ owl', { thread });
  expect(told()).not.toContain('"task":');

  await ask('new', 'new conversation', { thread });
  await ask('ant,bee for ant say FROM-ANT ; for bee fail no', /✓ ant[\s\S]*✗ bee/, { thread });
  await ask('retry', '✗ bee', { thread });
  expect(told()).toContain('"agent":"bee"');
  expect(told()).not.toMatch(/"agent":"(ant|owl)"/);
});

test('the memory is bounded, and the newest stays', async () => {
  const { ask, runs } = await startHost();
  const { thread } = await ask('say OLDEST', '✓ ant');
  for (const word of ['ONE', 'TWO', 'THREE']) await ask(`say ${word} ; flood 2000`, '✓ ant', { thread });
  await ask('say now', '✓ ant', { thread });
  const { prompt } = runs().at(-1);
  expect(prompt).toMatch(/older events that are left out[\s\S]*"asked":"say THREE/);
  expect([prompt.includes('"answered":"OLDEST"'), prompt.length < 45_000]).toEqual([false, true]);
});

test('Implement goes on in the conversation with permission to edit, once', async () => {
  const { slack, repo, ask, sees, runs } = await startHost({ harnesses: { owl: {} } });
  const plan = await ask('owl review comments are in ; when now write f.txt done', '✓ owl');
  expect(plan.text).toContain('Read-only, because it begins with review');
  await slack.click(plan, 'Implement');
  await sees(plan, `implements ${idsOn(plan)[0]}`);
  await slack.click(await sees(plan, /✓ owl[\s\S]*1 file/), 'Integrate');
  await sees(plan, 'Integrated into');
  expect([await repo.read('f.txt'), runs()[1].resumed]).toEqual(['done\n', runs()[0].conversation]);
  await ask(`implement ${idsOn(plan)[0]}`, 'asked for already', { thread: plan.thread });
  await ask('implement', 'No plan or review is waiting', { thread: plan.thread });
  expect(runs()).toHaveLength(2);
});

test('Continue with gives another harness the request, the files and the last words', async () => {
  const { slack, repo, ask, sees, runs } = await startHost({ harnesses: { owl: {} } });
  const script = 'for owl write half.txt half ; for owl say HALFWAY ; for owl fail no ; read half.txt';
  const failed = await ask(`owl --model big ${script}`, '✗ owl');
  const { thread } = failed;
  expect((await ask('retry bee', 'say continue bee', { thread })).buttons).toEqual(['Continue with bee']);
  await slack.click(failed, 'Continue with …');
  const which = await sees(failed, 'Which one should go on');
  expect(which.buttons).toEqual(['ant', 'bee', 'cat']);
  await slack.click(which, 'bee');
  await sees(failed, /✓ bee[\s\S]*half/);
  expect(runs()[1].prompt).toMatch(/"answered":"HALFWAY"[\s\S]*owl began this task/);
  await ask(`continue ${idsOn(failed)[0]} with cat`, 'retried already', { thread });
  await ask('integrate', 'Integrated', { thread });
  expect([await repo.read('half.txt'), runs().length]).toEqual(['half\n', 2]);
});

test('whoever takes over an Implement is given the plan and told to carry it out, also after "new"', async () => {
  const { ask, runs } = await startHost();
  const { thread } = await ask('plan it ; unless proposed say PLAN-A ; for ant when proposed fail no', '✓ ant');
  await ask('new', 'new conversation', { thread });
  await ask('implement', '✗ ant', { thread });
  await ask('continue bee', '✓ bee', { thread });
  expect(runs()[1].prompt).toContain('"answered":"PLAN-A"');
  expect(runs()[2].prompt).toMatch(/"answered":"PLAN-A"[\s\S]*You may now edit files[\s\S]*ant began this task/);
});

test('Fix hands over the command and its output, and verify runs the check with no agent', async () => {
  const { slack, repo, ask, sees, runs } = await startHost({ workspace: { verify: CHECK } });
  const failed = await ask('write f.txt bad ; when Mend write f.txt good', 'verify failed');
  const { thread } = failed;
  const again = await ask('verify', /verify failed[\s\S]*again, with no agent/, { thread });
  expect([runs().length, again.text.includes('without a word')]).toEqual([1, false]);
  await slack.click(again, 'Fix');
  await sees(failed, /✓ ant[\s\S]*verify passed[\s\S]*fixes /);
  expect(runs()[1].prompt).toContain(`$ ${CHECK}\n1\n2\n`);
  await ask('fix', 'No check has failed', { thread });
  await ask('integrate', 'Integrated', { thread });
  expect(await repo.read('f.txt')).toBe('good\n');
});

test('a Fix that changes nothing has no ✓ while the check still fails', async () => {
  const { ask } = await startHost({ workspace: { verify: 'false' } });
  const { thread } = await ask('write f.txt same', 'verify failed');
  expect((await ask('fix', /✗ ant[\s\S]*verify failed[\s\S]*fixes /, { thread })).buttons).toContain('Fix');
});

test('"Which one?" has buttons, for a command and for a request', async () => {
  const { slack, repo, ask, sees, runs } = await startHost();
  const board = await ask('ant,bee for ant write a.txt a ; for bee write b.txt b', '2✓');
  const { thread } = board;
  const which = await ask('write more.txt more', 'Which one should go on', { thread });
  await slack.click(which, 'bee', { user: 'UBOB' });
  await sees(board, 'to choose');
  await slack.click(which, 'bee');
  const [next] = idsOn(await sees(board, /✓ bee[\s\S]*builds on/));
  await slack.click(which, 'ant');
  await sees(board, 'sent already');
  await slack.click(await ask('integrate', 'Which one?', { thread }), `bee ${next}`);
  await sees(board, 'Integrated into');
  expect([await repo.git('status', '--short'), runs().length]).toEqual(['?? b.txt\n?? more.txt', 3]);
});
