import { isAuxiliary } from '../../model/coordination.ts';
import { type Actor, Refusal, type Request } from '../../model/request.ts';
import type { ThreadState } from '../../model/scope.ts';
import { isLive, offers, type Task, type WorkspaceRef } from '../../model/task.ts';
import { code, listed, say } from '../../model/text.ts';
import { type Skipped, tasksOf } from '../../model/turn.ts';
import { byName, type Config } from '../../settings/config.ts';
import { modeFor } from '../../settings/modes.ts';

/** Where a request runs, and on which harnesses. */

export function chooseWorkspace(
  named: string | undefined,
  { thread, scope }: ThreadState,
  actor: Actor,
  { config, places }: { config: Config; places: readonly WorkspaceRef[] },
): WorkspaceRef {
  const bound = config.workspaces.find(({ channels }) => channels.includes(thread.channel));
  const usual = scope.workspace?.value ?? bound?.name ?? places[0]?.name;
  const place = byName(places, named ?? usual);
  if (!places[0]) {
    throw new Refusal(
      'unavailable',
      say`There is no workspace yet. Add one under ${code('workspaces')} in the config.`,
    );
  }
  if (!place) {
    const [known, example] = [listed(places.map(({ name }) => name)), code(`use ${(bound ?? places[0]).name}`)];
    throw new Refusal(
      'bad_request',
      say`There is no workspace ${code(named ?? usual ?? '')}, only ${known}. Try ${example}.`,
    );
  }
  if (bound && !actor.admin && place.name !== bound.name && place.name !== usual) {
    throw new Refusal(
      'not_allowed',
      say`This channel is bound to ${code(bound.name)}. Only an admin may choose another workspace.`,
    );
  }
  return place;
}

export interface Lineup {
  harnesses: string[];
  skipped: Skipped[];
}

/** The harnesses of which `chooseHarnesses` needs to know whether they are installed. Finding out takes a process. */
export function worthDetecting({ harnesses }: Request, config: Config): string[] {
  if (Array.isArray(harnesses)) {
    return harnesses.length > 1 ? harnesses.flatMap((name) => byName(config.harnesses, name)?.name ?? []) : [];
  }
  return harnesses === 'all' || !config.defaults.harness ? config.harnesses.map(({ name }) => name) : [];
}

export function chooseHarnesses(request: Request, state: ThreadState, config: Config, installed: Set<string>): Lineup {
  const [first] = config.harnesses;
  if (!first) throw new Refusal('unavailable', say`Every harness is switched off in the config.`);
  const { harnesses: asked = [usualHarness(request, state, config, installed) ?? first.name] } = request;
  if (asked === 'all') {
    const harnesses = config.harnesses.filter(({ name, fanOut }) => fanOut && installed.has(name));
    if (harnesses.length === 0) {
      const hint = say`A command harness joins ${code('all')} only with ${code('fanOut: true')}.`;
      throw new Refusal('unavailable', say`No harness for ${code('all')} is installed on the host. ${hint}`);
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
    // A lone harness gets its row even so, which says what to install and offers Retry.
    return asked.length > 1 && !installed.has(harness) ? [{ harness, why: 'not_installed' }] : [];
  });
  const harnesses = names.filter((name) => !skipped.some(({ harness }) => harness === name));
  if (harnesses.length > 0) return { harnesses, skipped };
  const known = config.harnesses.map(({ name }) => name);
  throw new Refusal(
    'bad_request',
    skipped.every(({ why }) => why === 'unknown')
      ? say`There is no harness ${listed(names)}, only ${listed(known)}. Try ${code(`${first.name} fix the failing test`)}.`
      : say`None of ${listed(names)} is installed on the host. ${code('status')} shows which harnesses are.`,
  );
}

function usualHarness(
  request: Request,
  state: ThreadState,
  config: Config,
  installed: Set<string>,
): string | undefined {
  const tasks = tasksOf(state.turns).filter((task) => !isAuxiliary(task));
  const scope = modeFor(config.modes, request.mode ?? request.modeWord ?? '', {})?.scope;
  // A judge is there to make that very choice.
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
    );
  }
  const choices = [open[0], state.scope.harness?.value, config.defaults.harness, ...installed];
  return choices.map((name) => byName(config.harnesses, name)).find(Boolean)?.name;
}

/** What is still in the running of the last fan-out, unless a harness has been chosen since. Undo reopens the choice. */
function openCandidates(tasks: readonly Task[], chosenAt: number): Task[] {
  const reopened = (task: Task): boolean =>
    tasks.some((other) => other !== task && other.request === task.request) &&
    (task.artifact?.decisions ?? []).some(
      ({ action, at, obstacle }) => action === 'undo' && !obstacle && at > chosenAt,
    );
  const last = tasks.findLast((task) => task.queuedAt > chosenAt || reopened(task));
  return tasks.filter((task) => task.request === last?.request && (isLive(task) || offers(task, 'pending')));
}
