import type { ListedWorkspace } from '../../lanes/workspaces.ts';
import { isAuxiliary } from '../../model/coordination.ts';
import { type Actor, Refusal, type Request } from '../../model/request.ts';
import { currentTasks, type ThreadState } from '../../model/scope.ts';
import { isLive, offers, type Task, type WorkspaceRef } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { type Skipped, tasksOf } from '../../model/turn.ts';
import { byName, type Config } from '../../settings/config.ts';
import { modeFor } from '../../settings/modes.ts';

/** The named workspace, or else the thread's, the channel's or the first. */
export function chooseWorkspace(
  named: string | undefined,
  state: ThreadState,
  actor: Actor,
  { config, available }: { config: Config; available: readonly ListedWorkspace[] },
): WorkspaceRef {
  const bound = config.workspaces.find(({ channels }) => channels.includes(state.thread.channel));
  const usual = threadWorkspace(state, available) ?? bound?.name ?? available[0]?.name;
  const workspace = byName(available, named ?? usual);
  if (!available[0]) {
    throw new Refusal(
      'unavailable',
      say`There is no workspace yet. Add one under ${code('workspaces')} in the config.`,
    );
  }
  if (!workspace) {
    const [known, example] = [listed(available.map(({ name }) => name)), code(`use ${(bound ?? available[0]).name}`)];
    throw new Refusal(
      'bad_request',
      say`There is no workspace ${code(named ?? usual ?? '')}, only ${known}. Try ${example}.`,
    );
  }
  if (bound && !actor.admin && workspace.name !== bound.name && workspace.name !== usual) {
    throw new Refusal(
      'not_allowed',
      say`This channel is bound to ${code(bound.name)}. Only an admin may choose another workspace.`,
    );
  }
  checkPresent(workspace);
  return workspace;
}

export function checkPresent({ name, path, missing }: ListedWorkspace): void {
  if (!missing) return;
  throw new Refusal(
    'unavailable',
    say`${code(name)} cannot be used: there is no folder at ${code(path)}. Put it back and ask again.`,
  );
}

/** Whether a task's workspace is this one, perhaps renamed or moved since. Only the config is looked at, not the files. */
export function isSameWorkspace(then: WorkspaceRef, now: WorkspaceRef): boolean {
  return then.git === now.git && (then.path === now.path || (now.git && then.name === now.name));
}

/** The name that the thread's workspace has now. */
function threadWorkspace({ scope, turns }: ThreadState, available: readonly WorkspaceRef[]): string | undefined {
  const name = scope.workspace?.value;
  if (name === undefined || byName(available, name)) return name;
  const last = tasksOf(turns).findLast(({ workspace }) => workspace.name === name);
  return available.find(({ path }) => path === last?.workspace.path)?.name ?? name;
}

export interface HarnessChoice {
  harnesses: string[];
  skipped: Skipped[];
}

/** Detecting a harness takes a process, so only those are detected that `chooseHarnesses` needs to know about. */
export function harnessesToDetect({ harnesses }: Request, config: Config): string[] {
  if (Array.isArray(harnesses)) {
    return harnesses.length > 1 ? harnesses.flatMap((name) => byName(config.harnesses, name)?.name ?? []) : [];
  }
  return harnesses === 'all' || !config.defaults.harness ? config.harnesses.map(({ name }) => name) : [];
}

export function chooseHarnesses(
  request: Request,
  state: ThreadState,
  config: Config,
  installed: Set<string>,
): HarnessChoice {
  const [first] = config.harnesses;
  if (!first) throw new Refusal('unavailable', say`Every agent is switched off in the config.`);
  const { harnesses: asked = [usualHarness(request, state, config, installed) ?? first.name] } = request;
  if (asked === 'all') {
    const harnesses = config.harnesses.filter(({ name, fanOut }) => fanOut && installed.has(name));
    if (harnesses.length === 0) {
      const hint = say`A command agent joins ${code('all')} only with ${code('fanOut: true')}.`;
      throw new Refusal('unavailable', say`No agent for ${code('all')} is installed on the host. ${hint}`);
    }
    const missing = config.harnesses.filter(({ name, fanOut }) => fanOut && !installed.has(name));
    return {
      harnesses: harnesses.map(({ name }) => name),
      skipped: missing.map(({ name }) => ({ harness: name, why: 'not_installed' })),
    };
  }
  const names = [...new Set(asked.map((name) => byName(config.harnesses, name)?.name ?? name))];
  const skipped = names.flatMap((harness): Skipped[] => {
    if (!byName(config.harnesses, harness)) return [{ harness, why: 'unknown' }];
    // A missing harness that was named alone still gets a row, which says what to install and offers Retry.
    return asked.length > 1 && !installed.has(harness) ? [{ harness, why: 'not_installed' }] : [];
  });
  const harnesses = names.filter((name) => !skipped.some(({ harness }) => harness === name));
  if (harnesses.length > 0) return { harnesses, skipped };
  const known = config.harnesses.map(({ name }) => name);
  throw new Refusal(
    'bad_request',
    skipped.every(({ why }) => why === 'unknown')
      ? say`There is no agent ${listed(names)}, only ${listed(known)}. Try ${code(`${first.name} fix the failing test`)}.`
      : say`None of ${listed(names)} is installed on the host. ${code('status')} shows which agents are.`,
  );
}

function usualHarness(
  request: Request,
  state: ThreadState,
  config: Config,
  installed: Set<string>,
): string | undefined {
  const tasks = currentTasks(state, request).filter((task) => !isAuxiliary(task));
  const scope = modeFor(config.modes, request.mode ?? request.modeWord ?? '', {})?.scope;
  // A judge is not asked which candidate should go on, since comparing them is its task.
  const isJudge = (request.focus?.kind ?? scope) === 'candidates';
  const candidates = isJudge ? [] : openCandidates(tasks, state.scope.harness?.at ?? 0);
  const on = request.on?.toLowerCase();
  const named = candidates.filter(({ id, harness }) => id === on || harness.toLowerCase() === on);
  const open = [...new Set((named.length > 0 ? named : candidates).map(({ harness }) => harness))];
  if (open.length > 1) {
    const example = code(`${open[0]} ${request.objective.length > 40 ? '…' : request.objective}`.trim());
    throw new Refusal(
      'ambiguous',
      say`Which one should go on: ${listed(open)}? Start with its name, as in ${example}.`,
      open.map((harness) => ({ label: harness, target: harness })),
    );
  }
  const choices = [open[0], state.scope.harness?.value, config.defaults.harness, ...installed];
  return choices.map((name) => byName(config.harnesses, name)).find(Boolean)?.name;
}

/** The last fan-out's live or pending candidates, unless a harness has been chosen since. An Undo reopens the choice. */
function openCandidates(tasks: readonly Task[], chosenAt: number): Task[] {
  const reopened = (task: Task): boolean =>
    tasks.some((other) => other !== task && other.request === task.request) &&
    (task.artifact?.decisions ?? []).some(({ action, at, failure }) => action === 'undo' && !failure && at > chosenAt);
  const last = tasks.findLast((task) => task.queuedAt > chosenAt || reopened(task));
  return tasks.filter((task) => task.request === last?.request && (isLive(task) || offers(task, 'pending')));
}
