import { costText, modelText, usageText } from '../../board/view/figures.ts';
import { verifyText } from '../../board/view/wording.ts';
import { heirOf, isDecided } from '../../model/heir.ts';
import { Refusal } from '../../model/request.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, joined, listed, plain, say } from '../../model/text.ts';
import { lines, type Part } from '../../model/view.ts';
import { shellWord } from '../../util/format.ts';
import type { Arguments, Context, Response } from './context.ts';
import { newest, oneTarget, targets } from './target.ts';

/** The started tasks of the newest request. A coordinator's workers count only if nothing else has started. */
function started(tasks: Task[]): Task[] {
  const begun = tasks.filter(({ startedAt }) => startedAt !== undefined);
  return newest(begun.some(({ parent }) => !parent) ? begun.filter(({ parent }) => !parent) : begun);
}

export async function log(context: Context, { target }: Arguments): Promise<Response> {
  const none = say`No task has started in this thread.`;
  const task = await oneTarget(context, target, { verb: 'log', select: started, none, readOnly: true });
  const content = await context.manager.transcripts.read(task);
  const name = `${task.harness}-${task.id}.log`;
  if (content !== undefined) return { file: { name, content: content + figuresOf(task) } };
  throw new Refusal(
    'no_target',
    task.startedAt === undefined
      ? say`${code(task.id)} has not started, so it has no transcript.`
      : say`The transcript of ${code(task.id)} is no longer kept (${code('limits.maxTranscripts')}).`,
  );
}

/** The transcript's last line, with the figures that the board leaves out. */
function figuresOf(task: Task): string {
  const { verification } = task;
  const figures = [modelText(task), usageText(task), costText(task), verification && verifyText(verification)];
  return isLive(task) || !figures.some(Boolean) ? '' : `figures: ${plain(joined(figures))}\n`;
}

export async function where(context: Context, { target }: Arguments): Promise<Response> {
  const none = say`No task has started in this thread.`;
  const tasks = await targets(context, target, { verb: 'where', select: started, none, readOnly: true });
  const parts = (await Promise.all(tasks.map((task) => locationOf(task, context)))).flat();
  return { reply: { summary: say`Where ${listed(tasks.map(({ id }) => id))} ran`, parts } };
}

async function locationOf(task: Task, { manager, ledger }: Context): Promise<Part[]> {
  const { id, harness, origin, workspace, runs } = task;
  const { conversation, directory = workspace.git ? origin?.worktree : workspace.path } = runs.at(-1) ?? {};
  if (!directory) return lines([say`${harness} ${code(id)} has no worktree.`]);
  if (origin && !(await manager.desk.hold(task))) {
    return lines([say`${harness} ${code(id)}: its worktree has been reused or removed. Its result is not affected.`]);
  }
  const heir = await heirOf(task, async (other) => (await ledger.findTask(other))?.task);
  const isHeld = origin !== undefined && !isDecided(heir);
  const held = isHeld && say`It is held for this thread. What you edit there joins its changes.`;
  const place = [...lines([say`${harness} ${code(id)}: ${code(directory)}`]), ...lines([held], 'muted')];
  const takeover = conversation && manager.harnesses.get(harness)?.takeover?.(conversation);
  if (!takeover) return place;
  const text = `cd ${shellWord(directory)} && ${takeover.map(shellWord).join(' ')}`;
  const advice = isLive(task)
    ? say`To take over in a terminal, cancel it first, then:`
    : say`To take over in a terminal:`;
  return [...place, ...lines([advice], 'muted'), { kind: 'body', format: 'code', text, fileName: `${id}.sh` }];
}
