import type { Brief } from '../../model/brief.ts';
import { type Actor, focusOf, Refusal, type Request } from '../../model/request.ts';
import type { ThreadState } from '../../model/scope.ts';
import type { WorkspaceRef } from '../../model/task.ts';
import { code, listed, say, type Text } from '../../model/text.ts';
import { tasksOf } from '../../model/turn.ts';
import { byName, type Config, workspaceOf } from '../../settings/config.ts';
import { type Mode, modeFor, modeNames } from '../../settings/modes.ts';
import { dollars } from '../../util/format.ts';
import { branchOf, mayNameBranch } from './branch.ts';

/** What one harness is to do for a request. Each setting comes from the request, or else the mode, the harness or the defaults. */
export function briefFor(request: Request, harness: string, workspace: WorkspaceRef, config: Config): Brief {
  const configured = workspaceOf(config, workspace);
  const mode = chooseMode(request, { harness, workspace: (configured ?? workspace).name }, config);
  const settings = byName(config.harnesses, harness);
  const verify = request.verify ?? mode.verify ?? configured?.verify;
  const focus = request.focus ?? (mode.scope ? focusOf(mode.scope) : undefined);
  const needsGit = focus !== undefined && focus.kind !== 'paths';
  if (needsGit && !workspace.git && request.focus) {
    throw new Refusal(
      'bad_request',
      say`${code(workspace.name)} has no git, so it has no diff. Name paths, as in ${code('--scope src')}.`,
    );
  }
  return {
    objective: objectiveOf(request, mode, config),
    mode: mode.name,
    modeWord: !request.mode && request.modeWord?.toLowerCase() === mode.name.toLowerCase() ? mode.name : undefined,
    instructions: mode.instructions,
    permission: request.danger ? 'danger' : mode.permission,
    model: modelFor(request.model ?? mode.model ?? settings?.model ?? config.defaults.model, harness, config),
    effort: request.effort ?? mode.effort ?? settings?.effort,
    budgetUsd: request.budgetUsd ?? config.defaults.maxBudgetUsd,
    focus: needsGit && !workspace.git ? undefined : focus,
    verify: verify === undefined ? undefined : { command: verify, asked: request.verify !== undefined },
    resume: request.resume,
    coordinates: mode.coordinator,
    branch: branchOf(request, workspace),
    fresh: request.fresh,
    source: request.source,
    information: request.information,
  };
}

/** A brief as another harness would have got it. A model, an effort and a conversation mean nothing to that one. */
export function briefOn(brief: Brief, harness: string, workspace: WorkspaceRef, config: Config): Brief {
  const request = { objective: brief.objective, mode: brief.mode };
  const { instructions, model, effort } = briefFor(request, harness, workspace, config);
  return { ...brief, instructions, model, effort, resume: undefined };
}

/** A message to a running task has no workspace of its own. */
type Asked = { brief: Brief; workspace?: WorkspaceRef };

/** Refuses what needs an admin or `allowDangerous`. A retry is checked again, since either may have changed. */
export function checkPrivileges(task: Asked, actor: Actor, state: ThreadState, config: Config): void {
  const { brief } = task;
  if (brief.permission === 'danger' && !config.allowDangerous) {
    const needs = say`It needs ${code('allowDangerous: true')} in the config, and an admin to ask for it.`;
    throw new Refusal('not_allowed', say`The ${code('danger')} permission is switched off. ${needs}`);
  }
  const privilege = actor.admin ? undefined : privilegeIn(task, state, config);
  if (privilege) throw new Refusal('not_allowed', say`Only an admin may ${privilege}.`);
}

function privilegeIn({ brief, workspace }: Asked, { scope, turns }: ThreadState, config: Config): Text | undefined {
  const { maxBudgetUsd = Number.POSITIVE_INFINITY } = config.defaults;
  if (brief.permission === 'danger') return say`use the ${code('danger')} permission`;
  if (brief.branch && !mayNameBranch(workspace, config)) return say`use ${code('--branch')}`;
  if (brief.verify?.asked) return say`use ${code('--verify')}`;
  if ((brief.budgetUsd ?? 0) > maxBudgetUsd) return say`raise ${code('--budget')} above ${dollars(maxBudgetUsd)}`;
  const ours = [
    ...Object.values(scope.conversations).map(({ value }) => value),
    ...tasksOf(turns).flatMap(({ runs }) => runs.map(({ conversation }) => conversation)),
  ];
  return brief.resume && !ours.includes(brief.resume) ? say`resume a conversation from outside this thread` : undefined;
}

function chooseMode(request: Request, where: { harness: string; workspace: string }, config: Config): Mode {
  const find = (name: string | undefined): Mode | undefined => (name ? modeFor(config.modes, name, where) : undefined);
  const mode = request.mode ? find(request.mode) : (find(request.modeWord) ?? find(config.defaults.mode));
  if (mode) return mode;
  const known = listed(modeNames(config.modes).filter(find));
  throw new Refusal(
    'bad_request',
    say`There is no mode ${code(request.mode ?? '')}, only ${known}. Try ${code('--mode review')}.`,
  );
}

function objectiveOf({ objective, modeWord }: Request, mode: Mode, config: Config): string {
  const most = config.limits.objectiveChars;
  if (objective.length > most) {
    const advice = say`Put the details in a file in the workspace, and name it.`;
    throw new Refusal('limit', say`That is ${objective.length} characters, and a task may have ${most}. ${advice}`);
  }
  const saysMore = /[^\s\p{P}]/u.test(objective.slice(modeWord?.length ?? 0));
  const text = saysMore ? objective : mode.task;
  if (text) return text;
  const example = `${modeWord ? mode.name : 'add'} rate limiting for /login`;
  throw new Refusal('bad_request', say`The task itself is missing. Say what to do, as in ${code(example)}.`);
}

/** An alias that has no entry for this harness leaves the choice to the harness. */
function modelFor(name: string | undefined, harness: string, { modelAliases }: Config): string | undefined {
  const entry = <T>(map: Record<string, T>, key: string): T | undefined =>
    Object.entries(map).find(([other]) => other.toLowerCase() === key.toLowerCase())?.[1];
  const alias = name === undefined ? undefined : entry(modelAliases, name);
  return typeof alias === 'object' ? entry(alias, harness) : (alias ?? name);
}
