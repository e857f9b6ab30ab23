import { usageOf } from '../model/spend.ts';
import { isPartial, type Task } from '../model/task.ts';
import { plain } from '../model/text.ts';
import type { TaskResult } from '../ports/operator.ts';
import { checkoutCaveats, waitingChangeText, workCaveats } from './view/caveats.ts';
import { noteText } from './view/notes.ts';
import { failureText } from './view/wording.ts';

/** A task as `--json` prints it. Scripts depend on this shape, so that the stored record is free to change. */
export function resultOf(task: Task): TaskResult {
  const { id, harness, workspace, brief, state, startedAt, endedAt, runs, answer, failure, artifact, verification } =
    task;
  const caveats = [
    ...workCaveats(task),
    ...(task.related?.waiting ? [waitingChangeText(task.related.waiting)] : []),
    ...checkoutCaveats(task, artifact?.decisions.at(-1)),
  ];
  return {
    id,
    parent: task.parent,
    harness,
    workspace: workspace.name,
    mode: brief.mode,
    permission: brief.permission,
    state,
    seconds: startedAt === undefined || endedAt === undefined ? undefined : (endedAt - startedAt) / 1000,
    model: runs.at(-1)?.model,
    effort: runs.at(-1)?.effort,
    usage: usageOf(task),
    answer,
    problem: failure && { code: failure.code, message: plain(failureText(task)) },
    notes: [...task.notes.map((note) => noteText(note, task)), ...caveats].map(plain),
    artifact: artifact && {
      state: artifact.state,
      commit: artifact.commit,
      partial: isPartial(task),
      files: artifact.files,
    },
    verify: verification && { result: verification.result, output: verification.output, stale: verification.stale },
  };
}
