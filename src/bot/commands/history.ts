import { artifactText, markOf } from '../../board/view/figures.ts';
import type { Artifact } from '../../model/artifact.ts';
import type { Task } from '../../model/task.ts';
import { code, joined, say, type Text } from '../../model/text.ts';
import { tasksOf } from '../../model/turn.ts';
import { lines, textView } from '../../model/view.ts';
import { roughDuration } from '../../util/format.ts';
import type { Mask } from '../../util/mask.ts';
import { oneLine } from '../../util/strings.ts';
import type { Context, Response } from './context.ts';

const MAX_TASKS = 15;
const TURNS_SEARCHED = 300;

const ARTIFACT_STATES: Record<Artifact['state'], Text> = {
  pending: say`pending`,
  integrated: say`integrated`,
  discarded: say`discarded`,
  superseded: say`superseded`,
};

/** A thread's own tasks, or else its channel's. What was asked in another channel may be private to it. */
export async function history(context: Context): Promise<Response> {
  const here = tasksOf((await context.ledger.thread(context.thread)).turns).reverse();
  const tasks = (here.length > 0 ? here : await tasksInChannel(context)).slice(0, MAX_TASKS);
  if (tasks.length === 0) return { reply: textView(say`There have been no tasks here yet.`) };
  const summary = here.length > 0 ? say`Recent tasks in this thread` : say`Recent tasks`;
  return {
    reply: {
      summary,
      parts: [...lines([summary], 'heading'), ...lines(tasks.map((task) => entry(task, context.settings().mask)))],
    },
  };
}

async function tasksInChannel({ ledger, thread, local }: Context): Promise<Task[]> {
  const tasks: Task[] = [];
  let searched = 0;
  for await (const turn of ledger.turns('all')) {
    const sameChannel = turn.thread.platform === thread.platform && turn.thread.channel === thread.channel;
    if (local || sameChannel) tasks.push(...turn.tasks.toReversed());
    if (tasks.length >= MAX_TASKS || ++searched >= TURNS_SEARCHED) break;
  }
  return tasks;
}

function entry(task: Task, mask: Mask): Text {
  const { id, harness, brief, artifact, queuedAt } = task;
  return joined([
    say`${markOf(task)} ${harness} ${code(id)}`,
    oneLine(mask(brief.objective), 60),
    artifact && say`${artifactText(artifact, task)}, ${ARTIFACT_STATES[artifact.state]}`,
    say`${roughDuration(Date.now() - queuedAt)} ago`,
  ]);
}
