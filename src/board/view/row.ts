import { type Artifact, type Route, shownFiles, standingDecision } from '../../model/artifact.ts';
import { actorText } from '../../model/coordination.ts';
import { isCheckOnly } from '../../model/next-steps.ts';
import { isGenerated } from '../../model/patch.ts';
import { type Activity, type Holdup, PREPARING, type Progress, waitText } from '../../model/progress.ts';
import { failsVerify, isLive, openAsk, shownState, type Task } from '../../model/task.ts';
import { bold, code, joined, mention, say, type Text } from '../../model/text.ts';
import { type Body, type Line, lines, type Row } from '../../model/view.ts';
import { stopwatch } from '../../util/format.ts';
import { escapeControls, oneLine } from '../../util/strings.ts';
import { verdictLines, waitingLines } from './asks.ts';
import { buttonsOf } from './buttons.ts';
import { checkoutCaveats, shortfallText, waitingChangeLines, workCaveats } from './caveats.ts';
import { deliveredText, deliveryLines } from './delivery.ts';
import { changesText, costText, diffstat, fileText, markOf, modelText, usageText } from './figures.ts';
import { cameFromText, nextStepLines } from './next-steps.ts';
import { noteText } from './notes.ts';
import { planLines } from './plan.ts';
import { failureText, integrationFailureText, isSkipped, verifyText } from './wording.ts';

const OBJECTIVE_CHARS = 100;

/** What drawing a board needs besides the stored turn. */
export interface BoardContext {
  now: number;
  progress: Pick<Progress, 'activity' | 'wait' | 'holdup'>;
  queueTimeout: number;
  /** The platform delivers only replies that mention the bot, so a plain `cancel` would not arrive. */
  needsMention?: boolean;
  routesOf?(task: Task): readonly Route[] | undefined;
  /** For a desk and not a phone: rows also have their tokens, a skipped check and a passing check's output. */
  detailed?: boolean;
  /** Whether a harness's answer is simply what its command printed. */
  prints?(harness: string): boolean;
}

/** A row that is `alone` in its request has room for more steps and files, and needs no figures to be compared by. */
export function rowOf(task: Task, context: BoardContext, alone: boolean, tasks: readonly Task[]): Row {
  const { id, harness, startedAt, endedAt = context.now } = task;
  const time = startedAt !== undefined && stopwatch(endedAt - startedAt);
  const shortfall = hasAnswer(task) && shortfallText(task);
  return {
    kind: 'row',
    id,
    state: shownState(task),
    title: joined([say`${markOf(task)} ${task.parent ? '↳ ' : ''}${bold(harness)}`, code(id), time, shortfall]),
    details: [
      ...leading(lines([task.parent && oneLine(task.brief.objective, OBJECTIVE_CHARS)], 'quote')),
      ...(isLive(task) ? liveLines(task, context, alone) : settledLines(task, context, alone)),
      ...deliveryLines(task),
      ...nextStepLines(task),
      ...verdictLines(task),
      ...lines([cameFromText(task) ?? baseText(task, context)], 'muted'),
      ...lines(
        task.notes.map((note) => noteText(note, task)),
        'warning',
      ),
    ],
    bodies: bodiesOf(task, context),
    buttons: buttonsOf(task, tasks, context.routesOf?.(task)),
  };
}

function liveLines(task: Task, { progress, queueTimeout }: BoardContext, alone: boolean): Line[] {
  if (task.cancelledBy) return lines([say`stopping: cancelled by ${actorText(task.cancelledBy)}`]);
  if (task.state === 'queued') {
    const wait = progress.wait(task.id);
    return lines([wait ? waitText(wait, task.harness, queueTimeout) : say`queued`]);
  }
  const holdup = progress.holdup(task.id);
  if (holdup) return lines([holdupText(holdup)]);
  const activity = progress.activity(task.id) ?? PREPARING;
  const doing = activityText(activity, task);
  const steps = activity.steps.map(({ text }) => text);
  const now = openAsk(task) ? waitingLines(task) : lines([doing ?? steps.pop() ?? say`working`]);
  if (task.answer !== undefined) return now;
  if (activity.plan?.length) return [...planLines(activity.plan, alone), ...now];
  if (!alone) return now;
  return [...lines([activity.earlier > 0 && say`+${activity.earlier} earlier`, ...steps], 'muted'), ...now];
}

function holdupText({ task, action }: Holdup): Text {
  return action === 'undo'
    ? say`waiting for the Undo of ${code(task)} to finish`
    : say`waiting for the Integrate of ${code(task)} to finish`;
}

function activityText({ doing }: Activity, { workspace, brief }: Task): Text | undefined {
  switch (doing) {
    case 'preparing':
      return workspace.git ? say`preparing its worktree` : say`starting`;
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

function settledLines(task: Task, { detailed, progress }: BoardContext, alone: boolean): Line[] {
  const { artifact, verification, retriedAs, state } = task;
  const isCompared = detailed || !alone;
  const verified = verification && (detailed || !isSkipped(verification)) && verifyText(verification);
  const figures = [changesText(task), !failsVerify(task) && verified, isCompared && costText(task)];
  const smallPrint = [isCompared && modelText(task), detailed && usageText(task)];
  return [
    ...leading(lines([state !== 'succeeded' && failureText(task)])),
    ...lines([figures.some(Boolean) && joined(figures)]),
    ...lines(fileTexts(artifact, alone ? 5 : 3), 'muted'),
    ...lines([failsVerify(task) && !hasAnswer(task) && verified, ...workCaveats(task)], 'warning'),
    ...waitingChangeLines(task),
    ...lines([smallPrint.some(Boolean) && joined(smallPrint)], 'muted'),
    ...lines(
      [verification?.stale && say`The checkout has changed since this started, so verify ran on the older base`],
      'warning',
    ),
    ...(artifact ? decisionLines(artifact, task, progress.holdup(task.id)) : []),
    ...lines([
      verification?.result === 'stopped' &&
        task.cancelledBy &&
        say`Verify was cancelled by ${actorText(task.cancelledBy)}`,
      retriedAs && say`retried as ${code(retriedAs)}`,
      state === 'succeeded' && !hasAnswer(task) && !isCheckOnly(task) && say`It finished without a word.`,
    ]),
  ];
}

/** An answer may claim success and push the rest out of sight, so its row says in the title what fell short. */
function hasAnswer({ answer }: Task): boolean {
  return Boolean(answer?.trim());
}

function leading<T extends Line | Body>(parts: T[]): T[] {
  return parts.map((part) => ({ ...part, leads: true }));
}

function fileTexts(artifact: Artifact | undefined, most: number): Text[] {
  const files = (artifact ? shownFiles(artifact) : []).toSorted(
    (a, b) => Number(isGenerated(a.path)) - Number(isGenerated(b.path)),
  );
  // "+1 more" would take the room of the file that it hides.
  const shown = files.length > most + 1 ? files.slice(0, most) : files;
  // The counts of a single file are those of the line above it.
  const texts = shown.map((file) => (files.length === 1 ? code(escapeControls(file.path)) : fileText(file)));
  return shown.length < files.length ? [...texts, say`+${files.length - shown.length} more`] : texts;
}

function decisionLines(artifact: Artifact, task: Task, holdup: Holdup | undefined): Line[] {
  const { intent, supersededBy, decisions } = artifact;
  if (intent) {
    const who = mention(intent.by);
    const doing = intent.action === 'undo' ? say`${who} is undoing it` : say`${who} is integrating it`;
    return lines([joined([doing, holdup && holdupText(holdup)])]);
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
      if (delivery) return deliveredText(delivery, who);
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

function bodiesOf(task: Task, { detailed, prints }: BoardContext): Body[] {
  const { id, harness, brief, verification, artifact } = task;
  const answer = detailed ? task.answer : withoutHostPaths(task);
  // The last lines of a check that passed hold its summary.
  const summary = detailed ? verification?.output.split('\n').slice(-3).join('\n') : undefined;
  const output = verification?.result === 'passed' ? summary : verification?.output;
  const body = (format: Body['format'], suffix: string, text: string | undefined): Body[] =>
    text?.trim() ? [{ kind: 'body', format, text, fileName: `${harness}-${id}${suffix}` }] : [];
  return [
    ...leading(body('markdown', '.md', answer)).map((one) => (prints?.(harness) ? { ...one, printed: true } : one)),
    ...body('markdown', '-link.txt', artifact?.delivery?.url ?? artifact?.delivery?.link),
    ...body('code', '-verify.txt', output && `$ ${brief.verify?.command}\n${output}`),
  ];
}

/** On a phone, the folders that a task was given are long and lead nowhere. What is left of a path is what `get` takes. */
function withoutHostPaths({ id, answer, origin }: Task): string | undefined {
  const local = origin ? answer?.replaceAll(`${origin.worktree}/`, '') : answer;
  return local?.replace(new RegExp(`(?<=^|[\\s(\`'"])/[^\\s(\`'"]*/outputs/${id}/`, 'g'), '');
}
