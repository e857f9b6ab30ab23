import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { claude } from './support/claude.ts';
import type { RealCli } from './support/cli.ts';
import { codex } from './support/codex.ts';
import { type Script, startModel } from './support/model.ts';
import { opencode } from './support/opencode.ts';

/** Delegates both parts, ends its turn, and when it is resumed with the results inspects and applies each. */
function coordinating(cli: RealCli): Script {
  let step = 0;
  return ({ conversation }) => {
    const all = (field: string) => [
      ...new Set([...conversation.matchAll(new RegExp(`${field}\\\\*":\\\\*"(\\w+)`, 'g'))].map(([, value]) => value)),
    ];
    const [ids, revisions] = [all('taskId'), all('revision')];
    const call = (tool: string, input: Record<string, unknown>) => cli.call('threadlane', tool, input);
    return (
      [
        call('delegate', { harness: 'left', objective: 'Write left.txt' }),
        call('delegate', { harness: 'right', objective: 'Write right.txt' }),
        { text: 'Both are under way.' },
        ...[0, 1].flatMap((n) => [
          call('integrate', { taskId: ids[n], action: 'inspect' }),
          call('integrate', { taskId: ids[n], action: 'apply', expectedRevision: revisions[n] }),
        ]),
      ][step++] ?? { text: 'Both are in.' }
    );
  };
}

test.each([claude, codex, opencode])(
  '$name coordinates real Codex and OpenCode workers, and one click integrates both',
  async (cli) => {
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const worker = async (of: RealCli, file: string) => {
      const steps = [of.write(file, `by ${of.name}\n`), { text: 'Written.' }];
      const model = await startModel(() => released.then(() => steps.shift() ?? { error: 400 }), of.dialect);
      return { ...of.setup(model), type: of.name };
    };
    const harnesses = {
      lead: { ...cli.setup(await startModel(coordinating(cli), cli.dialect)), type: cli.name },
      left: await worker(codex, 'left.txt'),
      right: await worker(opencode, 'right.txt'),
    };
    const { slack, repo, ask, sees } = await startBot({ harnesses });
    const running = await ask('lead coordinate write both files', /3▶[\s\S]*waiting for its workers/);
    release();

    const board = await sees(running, /3✓[\s\S]*Both are in/);
    expect(board.text.match(/Applied by/g)).toHaveLength(2);
    await slack.click(board, 'Integrate');
    await sees(board, 'Integrated into');
    expect([await repo.read('left.txt'), await repo.read('right.txt')]).toEqual(['by codex\n', 'by opencode\n']);
  },
);
