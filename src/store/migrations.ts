import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { Phase } from '../model/task.ts';
import type { Records, Write } from '../ports/collections.ts';

/**
 * Add one whenever an older release could misread what this one stores. The first leads from format 1 to format 2.
 * After a kill a migration starts again, so it must leave alone what it has changed already.
 */
const MIGRATIONS: readonly ((records: Records) => Promise<void>)[] = [addPhases, shareLists];
const FORMAT = MIGRATIONS.length + 1;
const WRITES_PER_BATCH = 500;

const Meta = z.object({ format: z.number(), installation: z.string(), migratingFrom: z.number().optional() });

/** Sets up a new store, upgrades an older one and refuses a newer one. Resolves with the installation's id. */
export async function migrate(records: Records): Promise<string> {
  // The format is read by itself, because a newer release may have changed everything else about the record.
  const { format = FORMAT } = (await records.collections('meta', Meta.pick({ format: true })).get('store')) ?? {};
  if (format > FORMAT) {
    throw new Error(`it has format ${format}, and this Threadlane reads up to ${FORMAT}. Upgrade Threadlane`);
  }
  const meta = records.collections('meta', Meta);
  const stored = await meta.get('store');
  const { installation = randomBytes(4).toString('hex'), migratingFrom = format } = stored ?? {};
  if (stored && migratingFrom === FORMAT) return installation;
  for (const [step, migration] of MIGRATIONS.slice(migratingFrom - 1).entries()) {
    // The new format is stored first, so that an older release refuses a store that is half migrated.
    await meta.set('store', { format: FORMAT, installation, migratingFrom: migratingFrom + step });
    await migration(records);
  }
  await meta.set('store', { format: FORMAT, installation });
  return installation;
}

const Task1 = z.looseObject({
  runs: z.array(z.unknown()),
  artifact: z.looseObject({ decisions: z.array(z.looseObject({})) }).optional(),
});
type Task1 = z.infer<typeof Task1>;
const Turn1 = z.looseObject({ tasks: z.array(Task1) });
const Day1 = z.object({ counted: z.array(z.string()).default([]) });

/** Format 2 stores each task's phase, and files a turn in one write. */
async function addPhases({ collections, setAll }: Records): Promise<void> {
  const [live, filed] = [collections('live', Turn1), collections('turns', Turn1)];
  // Format 1 could be killed after counting a turn's cost and before filing it. Filing it now keeps it from counting twice.
  for await (const [, { counted }] of collections('days', Day1).entries()) {
    for (const id of counted) {
      const turn = await live.get(id).catch(() => undefined);
      if (turn) await filed.set(id, turn);
    }
  }
  const batch: Write[] = [];
  for (const [collection, turns] of Object.entries({ live, turns: filed })) {
    for await (const [key, turn] of turns.entries()) {
      batch.push({ collection, key, value: { ...turn, tasks: turn.tasks.map(withPhase) } });
      if (batch.length === WRITES_PER_BATCH) await setAll(batch.splice(0));
    }
  }
  await setAll(batch);
}

/** Format 3 may store a turn's long lists apart from it. A turn that holds its own is still read as it is. */
async function shareLists(): Promise<void> {}

function withPhase(task: Task1): object {
  if (task.phase) return task;
  const { problem, quarantined: _quarantined, delivered, artifact, ...rest } = task;
  const phase = phaseOf(task);
  // Format 1 stored no outcome for a harness that was stopped, and a run in this phase with no failure has succeeded.
  const stopped = phase === 'verifying' && task.answer === undefined;
  const decisions = artifact?.decisions.map(({ obstacle, ...decision }) => ({ ...decision, failure: obstacle }));
  return {
    ...rest,
    phase,
    failure: problem ?? (stopped ? { code: task.cancelledBy ? 'cancelled' : 'bot_stopped' } : undefined),
    resultRead: delivered,
    artifact: artifact && { ...artifact, decisions },
  };
}

function phaseOf({ state, quarantined, origin, runs, answer, artifact, verification }: Task1): Phase {
  if (state === 'queued') return 'queued';
  if (state !== 'running' && !quarantined) return 'done';
  if (artifact || verification) return 'verifying';
  if (answer !== undefined) return 'collecting';
  return origin || runs.length > 0 ? 'working' : 'preparing';
}
