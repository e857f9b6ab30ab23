import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Artifacts } from '../artifacts/artifacts.ts';
import { integrationFailureText } from '../board/view/wording.ts';
import type { RunningTasks } from '../delegation/running-tasks.ts';
import type { Workers } from '../delegation/workers.ts';
import { budgetLeft, coordinatorActor } from '../model/coordination.ts';
import { leftOutOf, patchForAgent } from '../model/patch.ts';
import { isOptionSafe } from '../model/request.ts';
import { hasArtifact, isLive, offers, type Task } from '../model/task.ts';
import { plain } from '../model/text.ts';
import type { HarnessRegistry } from '../run/harness-registry.ts';
import { type Settings, workspaceOf } from '../settings/config.ts';
import { modeFor, modeNames } from '../settings/modes.ts';
import type { Ledger } from '../store/ledger.ts';
import { withDeadline } from '../util/timers.ts';
import { CAUTION, reportOf, within } from './reports.ts';
import type { WorkerSession } from './session.ts';

export const CALLS_PER_TURN = 500;
/** Clients give up on a silent call after a minute, and some sooner. */
const LONGEST_WAIT_SECONDS = 25;
const DIFF_BYTES = 64 * 1024;

export interface ToolDeps {
  settings: Settings;
  ledger: Ledger;
  workers: Workers;
  harnesses: HarnessRegistry;
  artifacts: Pick<Artifacts, 'patch'>;
  running: Pick<RunningTasks, 'cancel'>;
}

export type ToolContext = ToolDeps & { session: WorkerSession };

/**
 * `key` is set for a call that changes something, and `abandoned` aborts when its caller has stopped waiting. What `run`
 * throws goes back to the coordinator as an error.
 */
export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  changes?(input: z.infer<Input>): boolean;
  run(context: ToolContext, input: z.infer<Input>, call: { key: string; abandoned: AbortSignal }): Promise<object>;
}

function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition;
}

const taskId = z.string().describe('As delegate returned it');

export const TOOLS: Record<string, Tool> = {
  list_harnesses: tool({
    description: 'The harnesses and modes that you can delegate to, how workers are scheduled, and the limits.',
    input: z.strictObject({}),
    run: listHarnesses,
  }),

  delegate: tool({
    description:
      'Starts a worker on a copy of your files as they are now, and returns at once. It sees nothing but the ' +
      'objective. Call it several times to run workers side by side.',
    input: z.strictObject({
      harness: z.union([z.string(), z.array(z.string()).min(1).max(40)]).describe('A name, a list of names, or "all"'),
      objective: z.string().describe('All that the worker needs to know'),
      mode: z.string().optional(),
      model: z.string().refine(isOptionSafe, 'not the name of a model').optional(),
    }),
    changes: () => true,
    async run({ session, workers, ledger }, { harness, ...request }, { key }) {
      const names = [harness].flat().flatMap((name) => name.split(/\s*,\s*/));
      const harnesses = names.some((name) => name.toLowerCase() === 'all') ? 'all' : names;
      const { turn, tasks } = await workers.delegate(session.coordinator, key, { ...request, harnesses });
      // The dispatcher's transaction is next in line, so by the time of this one it has started what it can.
      const now = await ledger.transaction(() => session.workers());
      const started = tasks.map(({ id, harness: name }) => ({
        taskId: id,
        harness: name,
        state: now.find((task) => task.id === id)?.state,
      }));
      const skipped = turn.requests.find((request) => request.key === key)?.skipped ?? [];
      return { ...(started.length === 1 && started[0]), tasks: started, skipped };
    },
  }),

  result: tool({
    description:
      `Waits up to ${LONGEST_WAIT_SECONDS} s for a worker, then gives its state or its result. Instead of calling it ` +
      'again and again you may end your turn: you are resumed with the results when all of your workers have ended.',
    input: z.strictObject({ taskId, waitSeconds: z.number().min(0).optional() }),
    async run({ session }, { taskId: id, waitSeconds = LONGEST_WAIT_SECONDS }, { abandoned }) {
      await workerOf(session, id);
      const ms = Math.min(waitSeconds, LONGEST_WAIT_SECONDS) * 1000;
      await withDeadline(
        { ms, late: new Error('still live'), outer: AbortSignal.any([session.closed, abandoned]) },
        (signal) => session.settled(signal, (task) => task.id === id),
      );
      const worker = await workerOf(session, id);
      if (isLive(worker) || abandoned.aborted) return reportOf(worker);
      session.markRead(worker);
      return { caution: CAUTION, ...reportOf(worker) };
    },
  }),

  cancel: tool({
    description: 'Stops a worker. What it has changed so far is kept as a partial artifact.',
    input: z.strictObject({ taskId }),
    changes: () => true,
    async run({ session, running }, { taskId: id }) {
      const { state } = await workerOf(session, id);
      const stopped = await running.cancel([id], coordinatorActor(session.coordinator));
      return { taskId: id, state: stopped.length > 0 ? 'cancelling' : state };
    },
  }),

  integrate: tool({
    description:
      "Decides about a worker's changes, once no worker is running. inspect gives the diff and a revision. apply " +
      'needs that revision, and merges the changes into your own files, wholly or not at all. discard declines them.',
    input: z.strictObject({
      taskId,
      action: z.enum(['inspect', 'apply', 'discard']),
      expectedRevision: z.string().optional(),
    }),
    changes: ({ action }) => action !== 'inspect',
    run: integrate,
  }),
};

async function listHarnesses({ settings, ledger, harnesses, session }: ToolContext): Promise<object> {
  const [config, { coordinator }] = [settings(), session];
  const installed = await harnesses.installed();
  const { task = coordinator, turn } = (await ledger.findTask(coordinator.id)) ?? {};
  const workspace = (workspaceOf(config, task.workspace) ?? task.workspace).name;
  const modes = modeNames(config.modes).flatMap((name) => modeFor(config.modes, name, { workspace }) ?? []);
  return {
    harnesses: config.harnesses
      .filter(({ name }) => installed.has(name))
      .map(({ name, fanOut, maxConcurrent, model }) => {
        const { readonly, cost, approvals = false, unverified } = harnesses.get(name)?.abilities ?? {};
        return {
          name,
          model,
          maxConcurrent,
          inAll: fanOut,
          holdsReadonly: readonly,
          reportsCost: cost,
          approvals,
          unverified,
        };
      }),
    modes: modes
      .filter((mode) => mode.permission !== 'danger' && !mode.coordinator && mode.scope !== 'candidates')
      .map(({ name, description, permission }) => ({ name, description, permission })),
    scheduling: task.workspace.git ? 'isolated worktrees' : 'serial',
    limits: {
      concurrent: task.workspace.git ? config.limits.concurrent : 1,
      tasksLeft: config.limits.tasksPerTurn - (turn?.tasks.length ?? 0),
      callsPerTurn: CALLS_PER_TURN,
      objectiveChars: config.limits.objectiveChars,
      budgetLeftUsd: budgetLeft(task, turn?.tasks ?? []),
    },
  };
}

async function integrate(
  { session, workers, artifacts }: ToolContext,
  { taskId: id, action, expectedRevision }: { taskId: string; action: string; expectedRevision?: string },
): Promise<object> {
  const { coordinator } = session;
  const worker = await workerOf(session, id);
  const live = (await session.workers()).filter(isLive).map((task) => task.id);
  if (!coordinator.workspace.git) throw new Error('This workspace has no git: workers change your files directly.');
  if (live.length > 0) throw new Error(`Refused while workers run: ${live.join(', ')}. Wait for them, or cancel them.`);
  if (!hasArtifact(worker)) throw new Error(`${id} changed nothing.`);

  const revision = revisionOf(worker);
  if (action === 'inspect') {
    const patch = await artifacts.patch(worker);
    const { text: diff, isCut } = within(patchForAgent(patch), DIFF_BYTES);
    return {
      caution: CAUTION,
      taskId: id,
      revision,
      diffWasCut: isCut || leftOutOf(patch).length > 0,
      untrusted: { files: worker.artifact.files, diff },
    };
  }
  if (!offers(worker, 'pending') || worker.artifact.intent) throw new Error(`${id} has been decided about already.`);
  if (action === 'discard') {
    await workers.discard(coordinator, worker);
    return { taskId: id, artifact: 'discarded' };
  }
  if (expectedRevision !== revision) throw new Error(`apply needs the revision that inspect gives for ${id}.`);
  if (coordinator.brief.permission === 'readonly') throw new Error('You are read-only, and cannot apply changes.');
  const failure = await workers.apply(coordinator, worker);
  if (!failure) return { taskId: id, artifact: 'applied' };
  const here = { ...worker, workspace: { ...worker.workspace, name: 'your files' } };
  throw new Error(
    `Nothing was changed: ${plain(integrationFailureText(failure, here))} Make the change yourself, or delegate it anew.`,
  );
}

/** Names an artifact in its present state, so that only a coordinator that has inspected it can apply it. */
function revisionOf({ id, artifact }: Task): string {
  return createHash('sha256').update(`${id} ${artifact?.commit} ${artifact?.since}`).digest('hex').slice(0, 12);
}

/** The error is the same for someone else's task as for one that does not exist, so that it reveals nothing. */
async function workerOf(session: WorkerSession, id: string): Promise<Task> {
  const worker = (await session.workers()).find((task) => task.id === id);
  if (!worker) throw new Error(`You have no worker ${JSON.stringify(id.slice(0, 40))}.`);
  return worker;
}
