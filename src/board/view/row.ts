import { type Artifact, isEmpty, shownFiles, standingDecision } from '../../model/artifact.ts';
import { actorText } from '../../model/coordination.ts';
import { type Activity, PREPARING, type Progress, waitText } from '../../model/progress.ts';
import { failsVerify, isLive, openAsk, shownState, type Task, withholdsChanges } from '../../model/task.ts';
import { bold, code, joined, mention, say, type Text } from '../../model/text.ts';
import { type Body, type Line, lines, type Row } from '../../model/view.ts';
import { stopwatch } from '../../util/format.ts';
import { escapeControls, oneLine } from '../../util/strings.ts';
import { verdictLines, waitingLines } from './asks.ts';
import { buttonsOf } from './buttons.ts';
import { checkoutCaveats, waitingChangeLines, workCaveats } from './caveats.ts';
import { artifactText, costText, diffstat, lineCounts, markOf, modelText, usageText } from './figures.ts';
import { noteText } from './notes.ts';
import { failureText, integrationFailureText, verifyText } from './wording.ts';

const OBJECTIVE_CHARS = 100;

/** What drawing a board needs besides the stored turn. */
export interface BoardContext {
  now: number;
  progress: Pick<Progress, 'activity' | 'wait'>;
  queueTimeout: number;
  /** The platform delivers only replies that mention the bot, so a plain `cancel` would not arrive. */
  needsMention?: boolean;
}

/** A row that is `alone` in its request has room for more steps and more files. */
export function rowOf(task: Task, context: BoardContext, alone: boolean): Row {
  const { id, harness, startedAt, endedAt = context.now } = task;
  const time = startedAt !== undefined && stopwatch(endedAt - startedAt);
  return {
    kind: 'row',
    id,
    state: shownState(task),
    title: joined([say`${markOf(task)} ${task.parent ? '↳ ' : ''}${bold(harness)}`, code(id), time]),
    details: [
      ...lines([task.parent && oneLine(task.brief.objective, OBJECTIVE_CHARS)], 'quote'),
      ...(isLive(task) ? liveLines(task, context, alone) : settledLines(task, alone)),
      ...verdictLines(task),
      ...lines([baseText(task, context)], 'muted'),
      ...lines(
        task.notes.map((note) => noteText(note, task)),
        'warning',
      ),
    ],
    bodies: bodiesOf(task),
    buttons: buttonsOf(task),
  };
}

function liveLines(task: Task, { progress, queueTimeout }: BoardContext, alone: boolean): Line[] {
  if (task.cancelledBy) return lines([say`stopping: cancelled by ${actorText(task.cancelledBy)}`]);
  if (task.state === 'queued') {
    const wait = progress.wait(task.id);
    return lines([wait ? waitText(wait, task.harness, queueTimeout) : say`queued`]);
  }
  const activity = progress.activity(task.id) ?? PREPARING;
  const doing = activityText(activity, task);
  const steps = activity.steps.map(({ text }) => text);
  const now = openAsk(task) ? waitingLines(task) : lines([doing ?? steps.pop() ?? say`working`]);
  if (!alone || task.answer !== undefined) return now;
  return [...lines([activity.earlier > 0 && say`+${activity.earlier} earlier`, ...steps], 'muted'), ...now];
}

function activityText({ doing }: Activity, { workspace, brief }: Task): Text | undefined {
  switch (doing) {
    case 'preparing':
      return workspace.git ? say`preparing its lane` : say`starting`;
    case 'setup':
      return say`running set-up`;
    case 'thinking':
      return say`thinking`;
    case 'delegating':
      return say`waiting for its workers`;
    case 'collecting':
      return say`collecting its changes`;
    case 'verifying':
      return brief.verify && say`verifying: ${code(brief.verify.command)}`;
    case 'working':
      return undefined;
  }
}

function settledLines(task: Task, alone: boolean): Line[] {
  const { artifact, verification, retriedAs, state } = task;
  const verified = verification && verifyText(verification);
  const figures = [changesText(task), !failsVerify(task) && verified, costText(task)];
  const smallPrint = [modelText(task), usageText(task)];
  return [
    ...lines([state !== 'succeeded' && failureText(task), figures.some(Boolean) && joined(figures)]),
    ...lines([failsVerify(task) && verified, ...workCaveats(task)], 'warning'),
    ...waitingChangeLines(task),
    ...lines([...fileTexts(artifact, alone ? 5 : 3), smallPrint.some(Boolean) && joined(smallPrint)], 'muted'),
    ...lines(
      [verification?.stale && say`The checkout has changed since this started, so verify ran on the older base`],
      'warning',
    ),
    ...(artifact ? decisionLines(artifact, task) : []),
    ...lines([
      verification?.result === 'stopped' &&
        task.cancelledBy &&
        say`Verify was cancelled by ${actorText(task.cancelledBy)}`,
      retriedAs && say`retried as ${code(retriedAs)}`,
      state === 'succeeded' && !task.answer?.trim() && say`It finished without a word.`,
    ]),
  ];
}

function changesText(task: Task): Text | false {
  const { artifact, state, workspace, brief } = task;
  if (artifact && !isEmpty(artifact)) return artifactText(artifact, task);
  if (withholdsChanges(task)) return false;
  return state === 'succeeded' && workspace.git && brief.permission !== 'readonly' && say`no changes`;
}

function fileTexts(artifact: Artifact | undefined, most: number): Text[] {
  const files = artifact ? shownFiles(artifact) : [];
  // "+1 more" would take the room of the file that it hides.
  const shown = files.length > most + 1 ? files.slice(0, most) : files;
  const texts = shown.map(
    (file): Text => [code(escapeControls(file.path)), file.added + file.removed > 0 ? ` ${lineCounts([file])}` : ''],
  );
  return shown.length < files.length ? [...texts, say`+${files.length - shown.length} more`] : texts;
}

function decisionLines(artifact: Artifact, task: Task): Line[] {
  const { intent, supersededBy, decisions } = artifact;
  if (intent) {
    const who = mention(intent.by);
    return lines([intent.action === 'undo' ? say`${who} is undoing it` : say`${who} is integrating it`]);
  }
  if (supersededBy) {
    const successor = code(supersededBy.task);
    return lines([supersededBy.as === 'applied' ? say`Applied by ${successor}` : say`Superseded by ${successor}`]);
  }
  const caveats = checkoutCaveats(task, decisions.at(-1));
  return [
    ...lines([decisionText(artifact, task)]),
    ...lines([failedDecisionText(decisions, task), ...caveats], 'warning'),
  ];
}

function decisionText(artifact: Artifact, { workspace }: Task): Text | undefined {
  const { delivery } = artifact;
  const decision = standingDecision(artifact);
  if (!decision) return undefined;
  const who = actorText(decision.by);
  switch (decision.action) {
    case 'integrate':
      if (delivery?.url) return say`${bold(say`Pull request`)} from ${code(delivery.branch)} opened by ${who}`;
      if (delivery) return say`${bold(say`Committed`)} to the branch ${code(delivery.branch)} by ${who}`;
      return say`${bold(say`Integrated`)} into ${workspace.name} by ${who}`;
    case 'undo':
      return joined([say`Undone by ${who}`, decision.written && diffstat(decision.written)]);
    case 'discard':
      return say`Discarded by ${who}`;
    case 'restore':
      return say`Restored by ${who}`;
  }
}

/** Why the last Integrate or Undo failed, if it did. */
export function failedDecisionText(decisions: Artifact['decisions'], task: Task): Text | undefined {
  const last = decisions.at(-1);
  if (!last?.failure) return undefined;
  const [who, why] = [mention(last.by), integrationFailureText(last.failure, task)];
  return last.action === 'undo'
    ? say`Undo by ${who} changed nothing: ${why}`
    : task.artifact?.delivery
      ? say`Integrate by ${who} did not finish: ${why}`
      : say`Integrate by ${who} changed nothing: ${why}`;
}

function baseText({ id, origin, base, retryOf, brief }: Task, { progress }: BoardContext): Text | false {
  const on = origin ? origin.ancestors[0]?.task : base?.task;
  if (retryOf) return on === retryOf ? say`continues ${code(retryOf)}` : say`retry of ${code(retryOf)}`;
  if (brief.resolves) return say`resolves the conflict of ${code(brief.resolves)}`;
  return on !== undefined && progress.wait(id)?.why.kind !== 'ahead' && say`builds on ${code(on)}`;
}

function bodiesOf({ id, harness, answer, brief, verification, artifact }: Task): Body[] {
  // Of a verify run that passed, only the last lines are shown, which hold its summary.
  const output = verification?.output
    .split('\n')
    .slice(verification.result === 'passed' ? -3 : 0)
    .join('\n');
  const body = (format: Body['format'], suffix: string, text: string | undefined): Body[] =>
    text?.trim() ? [{ kind: 'body', format, text, fileName: `${harness}-${id}${suffix}` }] : [];
  return [
    ...body('markdown', '-link.txt', artifact?.delivery?.url),
    ...body('markdown', '.md', answer),
    ...body('code', '-verify.txt', output && `$ ${brief.verify?.command}\n${output}`),
  ];
}
