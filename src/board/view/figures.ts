import { type Artifact, type FileChange, isEmpty, shownFiles } from '../../model/artifact.ts';
import { type Spend, usageOf } from '../../model/spend.ts';
import { isPartial, shownState, type Task, withholdsChanges } from '../../model/task.ts';
import { code, joined, say, type Text } from '../../model/text.ts';
import { compact, dollars } from '../../util/format.ts';
import { escapeControls } from '../../util/strings.ts';

const MARKS = ['✓', '✗', '▶', '…'] as const;

export function markOf(task: Task): (typeof MARKS)[number] {
  const state = shownState(task);
  return state === 'succeeded' ? '✓' : state === 'running' ? '▶' : state === 'queued' ? '…' : '✗';
}

/** `1✓ 1✗ 1▶ 1…`, without the zeros. */
export function stateCounts(tasks: readonly Task[]): string {
  return MARKS.flatMap((mark) => {
    const count = tasks.filter((task) => markOf(task) === mark).length;
    return count > 0 ? `${count}${mark}` : [];
  }).join(' ');
}

export function lineCounts(files: readonly FileChange[]): string {
  const sum = (field: 'added' | 'removed'): number => files.reduce((total, file) => total + file[field], 0);
  return `+${sum('added')} −${sum('removed')}`;
}

export function fileText(file: FileChange): Text {
  return joined([code(escapeControls(file.path)), file.added + file.removed > 0 && lineCounts([file])], ' ');
}

export function diffstat(files: readonly FileChange[]): Text {
  const count = files.length === 1 ? say`1 file` : say`${files.length} files`;
  return joined([count, files.some(({ added, removed }) => added + removed > 0) && lineCounts(files)], ' ');
}

/** The size of a task's artifact, and whether that holds unfinished work. */
export function artifactText(artifact: Artifact, task: Task): Text {
  return partialDiffstat(shownFiles(artifact), isPartial(task));
}

/** The size of a task's changes, or that there are none where there could have been. */
export function changesText(task: Task): Text | false {
  const { artifact, state, workspace, brief } = task;
  if (artifact && !isEmpty(artifact)) return artifactText(artifact, task);
  if (withholdsChanges(task)) return false;
  return state === 'succeeded' && workspace.git && brief.permission !== 'readonly' && say`no changes`;
}

export function partialDiffstat(files: readonly FileChange[], partial: boolean): Text {
  return partial ? say`partial: ${diffstat(files)}` : diffstat(files);
}

export function spendText({ usd, known, unknown }: Spend): Text {
  const unknowns = unknown === 1 ? say`1 run of unknown cost` : say`${unknown} runs of unknown cost`;
  if (unknown === 0) return dollars(usd);
  return known === 0 ? unknowns : say`${dollars(usd)} + ${unknowns}`;
}

export function costText(task: Task): Text | false {
  const { costUsd } = usageOf(task);
  return task.runs.length > 0 && (costUsd === undefined ? say`cost unknown` : dollars(costUsd));
}

/** The model and effort that the harness reported, or else the configured ones, marked as such. */
export function modelText({ runs, brief }: Task): Text | false {
  const run = runs.at(-1);
  const configured = (value: Text | undefined): Text | undefined => value && say`${value} (as configured)`;
  const effort = (value: string | undefined): Text | undefined => value && say`${value} effort`;
  const parts = [run?.model ?? configured(brief.model), effort(run?.effort) ?? configured(effort(brief.effort))];
  return run !== undefined && parts.some(Boolean) && joined(parts);
}

export function usageText(task: Task): Text | false {
  const { turns, inputTokens, outputTokens, contextShare } = usageOf(task);
  const parts = [
    turns !== undefined && (turns === 1 ? say`1 turn` : say`${turns} turns`),
    inputTokens !== undefined && say`${compact(inputTokens)} tokens in`,
    outputTokens !== undefined && say`${compact(outputTokens)} out`,
    contextShare !== undefined && say`${Math.ceil(contextShare * 100)}% of context`,
  ];
  return parts.some(Boolean) && joined(parts);
}
