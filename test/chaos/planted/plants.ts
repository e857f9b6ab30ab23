import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Check } from '../audit/checks.ts';
import { finished } from '../storm/errands.ts';
import { CHANNEL } from '../storm/timetable.ts';
import type { Ground } from './ground.ts';

/** What the audit must then say, and how the fault is made. */
export type Plant = [finding: RegExp, plant: (ground: Ground) => unknown];

/** No fault is taken out again. So those that need a working bot come first, and those that wreck a repository last. */
export const PLANTS: Record<Check, [Plant, ...Plant[]]> = {
  'writes that left the sandbox': [
    [
      /^q\d+$/,
      async ({ cast }) => {
        const program = await cast.lives.start();
        await finished(cast, cast.requests.compose('sandboxed', cast.world.shop));
        await cast.lives.stop(program);
      },
    ],
  ],

  'reloads not applied': [
    [
      /a right config was refused/,
      async ({ cast: { lives, world, operator } }) => {
        const program = await lives.start();
        world.bot.config.defaults.harness = 'nobody';
        await operator.reload();
        world.bot.config.defaults.harness = 'ant';
        operator.write();
        await lives.stop(program);
      },
    ],
    [
      /ran under 0, after/,
      (ground) =>
        ground.repeat('runs.jsonl', [runOf(ground, 'scheduled')], (line) =>
          line.replace(/"EDITION":"\d+"/, '"EDITION":"0"'),
        ),
    ],
  ],

  'processes left': [
    [
      /overlooked/,
      async ({ cast: { lives, world } }) => {
        const killed = await lives.start();
        const orphan = await idle(`${world.stage.path}/overlooked`, {});
        await lives.kill(killed);
        const next = await lives.start();
        // It is gone before the stop, so only the look at the restart can have found it.
        await Promise.all([once(orphan, 'exit'), orphan.kill()]);
        await lives.stop(next);
      },
    ],
    [/helper/, ({ cast }) => idle('helper', cast.world.bot.env)],
  ],

  'crashes, uncaught errors and unclean stops': [
    [
      /a stop ended with/,
      async ({ cast: { lives } }) => {
        const program = await lives.start();
        await program.stop('SIGKILL');
        await lives.stop(program);
      },
    ],
    [
      /exited by itself/,
      async ({ cast: { lives, world, operator } }) => {
        operator.write({ limits: { concurrent: 0 } });
        const program = world.bot.cli('start');
        await program.exit;
        await lives.kill(program);
      },
    ],
  ],

  'requests lost': [
    [/has no row/, ({ cast }) => cast.people.request('fan-out')],
    [/failed for no reason/, (ground) => ground.reword(ground.of('scheduled').row, /^done$/m, 'failed: no idea')],
    [/failed its check/, (ground) => ground.reword(ground.of('steerable').row, 'verify passed', 'verify failed')],
    [/hhhhh was dropped/, hopelessRow('hhhhh', 'cancelled before it started')],
    [
      /iiiii was dropped/,
      (ground) => {
        const { row } = ground.of('steerable');
        return ground.addRow(row, 'iiiii', `not started, because ${row.id}, which it builds on, did not succeed`);
      },
    ],
  ],

  'requests run twice': [
    [/ran 2 times/, (ground) => ground.repeat('runs.jsonl', [runOf(ground, 'plain')])],
    [
      /after 0 presses/,
      (ground) => ground.addRow(ground.of('conflict').row, 'aaaaa', 'resolves the conflict of zzzzz'),
    ],
  ],

  'closing replies doubled or missing': [
    [
      /2 of 1 for several rows/,
      (ground) => {
        const closing = ground.reply(ground.of('coordinator').thread, '@UALICE Finished');
        return ground.post(closing, closing.text);
      },
    ],
    [
      /0 of 1 for/,
      (ground) => ground.cast.world.slack.deleteMessage(ground.reply(ground.of('plain').thread, '@UALICE ✓')),
    ],
  ],

  'messages to a run lost, doubled or falsely claimed': [
    [/taken 2 times/, (ground) => ground.repeat('steers.jsonl', ['q'])],
    [/no row says so/, (ground) => ground.reword(ground.of('steerable').row, /^Passed on.*/m, '')],
    [/is nowhere/, (ground) => ground.cast.people.followUp(ground.of('steerable').thread, 'message')],
    [
      /no harness took it/,
      async (ground) => {
        const { token } = await ground.cast.people.followUp(ground.of('steerable').thread, 'message');
        await ground.reword(ground.of('steerable').row, /^done$/m, `done\nPassed on: ${token} ;`);
      },
    ],
  ],

  'fix attempts repeated or beyond the limit': [
    [/had 3, and shows 2/, (ground) => ground.repeat('runs.jsonl', [runOf(ground, 'hopeless'), 'Mend the cause'])],
  ],

  'resumes repeated or beyond the limit': [
    [/resumed by 2 rows/, (ground) => ground.addRow(ground.of('long').row, 'bbbbb', goesOn(ground.of('long').row.id))],
    [
      /resume number 3/,
      async (ground) => {
        await ground.addRow(ground.of('long').row, 'ccccc', goesOn('bbbbb'));
        await ground.addRow(ground.of('long').row, 'ddddd', goesOn('ccccc'));
      },
    ],
    [
      /ran an agent that had finished/,
      (ground) => {
        const run = runOf(ground, 'long');
        ground.repeat('runs.jsonl', [run], (line) => line.replace(run, '/outputs/ccccc'));
      },
    ],
    [/cancelled, and resumed/, (ground) => ground.reword(ground.of('long').row, /^interrupted.*/m, 'cancelled')],
  ],

  'workers orphaned or doubled': [
    [/has 3 workers/, (ground) => ground.reword(ground.of('coordinator').row, /$/, '\n✓ ↳ cat · eeeee')],
    [/a worker has not/, (ground) => ground.reword(ground.of('coordinator').row, '✓ ↳', '▶ ↳')],
    [/not under it/, (ground) => ground.reword(ground.of('coordinator').row, /(?<=↳ cat · )\w+/, 'fffff')],
  ],

  'schedules fired twice or not at all': [
    [/has 2 threads/, (ground) => ground.post({ channel: CHANNEL }, `Schedule ${ground.of('scheduled').row.token}`)],
    [/has 0 threads/, ({ cast }) => Object.assign(cast.timetable.add(1), { isOwed: true })],
  ],

  'boards left wrong': [
    [/still under way/, (ground) => ground.reword(ground.of('scheduled').row, '✓', '▶')],
    [/on cat has 8 rows/, hopelessRow('ggggg', '')],
    [/jjjjj is marked ✓, and has failed/, hopelessRow('jjjjj', 'verify failed')],
    [/kkkkk is marked ✓, and says nothing/, hopelessRow('kkkkk', '3 files +3 −0')],
    [/lllll passed a check that cannot pass/, hopelessRow('lllll', 'verify passed')],
    [/mmmmm names commits/, hopelessRow('mmmmm', 'It committed 1234567 and then switched away')],
    [/nnnnn was interrupted, and has no Retry/, hopelessRow('nnnnn', 'interrupted: the bot stopped while it ran')],
    [
      /ran, and says that it did not/,
      (ground) => ground.reword(ground.of('coordinator').row, /^done$/m, 'cancelled before it started'),
    ],
    [/an error on the host/, (ground) => ground.post(ground.of('plain').row.board, 'Something went wrong on the host')],
    [/without a run or an answer/, (ground) => ground.reword(ground.of('plain').row, /^done$/m, '')],
    [/is in, and its row says otherwise/, (ground) => ground.reword(ground.of('plain').row, 'Integrated', 'Ready')],
    [
      /is out, and its row says/,
      (ground) => ground.reword(ground.of('steerable').row, /^done$/m, 'done\nIntegrated into shop'),
    ],
    [/which has no row/, (ground) => ground.cast.world.slack.deleteMessage(ground.of('long').row.board)],
  ],

  'integrations half in': [
    [/on cat/, (ground) => rmSync(join(ground.cast.world.shop.repo.path, ground.of('plain').effects[0]?.path ?? ''))],
  ],

  'conflicts applied': [
    [
      /is torn/,
      (ground) => {
        const [first] = ground.of('conflict').effects;
        return first && ground.cast.world.shop.repo.write(first.path, first.after);
      },
    ],
  ],

  'pull requests or commits doubled': [
    [/one thread has/, (ground) => ground.repeat('pulls.jsonl', ['threadlane'], (line) => line.replace(/"$/, '-2"'))],
    [
      /has 2 commits/,
      async ({ cast: { world } }) => {
        const [branch = ''] = world.stage.pulls();
        const message = await world.remote.git('log', '-1', '--format=%B', branch);
        const again = await world.remote.git('commit-tree', `${branch}^{tree}`, '-p', branch, '-m', message);
        await world.remote.git('branch', '--force', branch, again);
      },
    ],
  ],

  'deliveries falsely claimed': [
    [
      /no commit on a pull request that the forge has/,
      (ground) => ground.reword(ground.of('pr').row, '/pull/1', '/pull/9'),
    ],
    [
      /lacks out\S+ on threadlane/,
      ({ cast: { world } }) => world.remote.git('branch', '--force', world.stage.pulls()[0] ?? '', 'main'),
    ],
    [/does not say so/, (ground) => ground.reword(ground.of('branch').row, 'Committed', 'Ready')],
  ],

  'calls that a platform would refuse': [[/no_text/, (ground) => ground.post({ channel: 'C1' }, '')]],

  "files, index, HEAD or stash of the user's changed": [
    [/^diary.txt in shop/, ({ cast }) => cast.world.shop.repo.write('diary.txt', 'committed\n')],
    [
      /^stock\/\d+.txt in shop/,
      (ground) => {
        const edited = ground.of('plain').effects.at(-1);
        return (
          edited && ground.cast.world.shop.repo.write(edited.path, edited.after.replace('added by the user\n', ''))
        );
      },
    ],
    [/^stray.txt in site/, ({ cast }) => cast.world.site.repo.write('stray.txt', '')],
    [/^index in shop/, ({ cast }) => cast.world.shop.repo.git('add', 'dirty.txt')],
    [/^head in vault/, ({ cast }) => cast.world.vault.repo.git('commit', '--message=Unasked')],
    [/^stash in shop/, ({ cast }) => cast.world.shop.repo.git('stash', 'drop')],
  ],

  'complaints of git fsck': [
    [/corrupt/, ({ cast }) => cast.world.vault.repo.write(`.git/objects/00/${'1'.repeat(38)}`, 'no object')],
  ],
};

/** The words by which a record shows that it is of this thread's first task. */
function runOf(ground: Ground, kind: Parameters<Ground['of']>[0]): string {
  return `/outputs/${ground.of(kind).row.id}`;
}

/** Adds a row to the board of the request whose check can never pass. */
function hopelessRow(id: string, words: string): Plant[1] {
  return (ground) => ground.addRow(ground.of('hopeless').row, id, words);
}

function goesOn(id: string): string {
  return `goes on with ${id} after a restart`;
}

/** A process that does nothing until the test ends, and has `name` on its command line. */
async function idle(name: string, env: Record<string, string>) {
  const child = spawn(process.execPath, ['-e', 'process.stdin.resume(); console.log()', name], { env });
  onTestFinished(() => void child.kill());
  await once(child.stdout, 'data');
  return child;
}
