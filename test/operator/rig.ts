import { join } from 'node:path';
import Database from 'libsql';
import { onTestFinished } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { Presenter } from '../../src/board/presenter.ts';
import { SeenInputs } from '../../src/bot/intake/seen.ts';
import { Channels } from '../../src/bot/unattended/channels.ts';
import { newTurnId } from '../../src/delegation/admission/ids.ts';
import type { Manager } from '../../src/delegation/manager.ts';
import { ProgressTracker } from '../../src/delegation/progress-tracker.ts';
import type { Artifact } from '../../src/model/artifact.ts';
import type { Task } from '../../src/model/task.ts';
import type { Turn } from '../../src/model/turn.ts';
import { LocalOperatorApi } from '../../src/operator/api.ts';
import type { Log } from '../../src/ports/log.ts';
import type { Query, QueryResult } from '../../src/ports/queries.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { openStore } from '../../src/store/store.ts';
import { maskOf } from '../../src/util/mask.ts';
import { admit, phaseFor } from '../store/records.ts';
import { tempDir } from '../support/repo.ts';

export const SECRET = 'hunter2-hunter2';

const log: Log = { debug() {}, info() {}, warn() {}, error() {} };
let tasksMade = 0;

/** A real store and ledger that count the records read. Patches and transcripts are whatever `texts` holds. */
export async function openOperatorApi(language = 'en') {
  const folder = tempDir();
  const source = JSON.stringify({ language, dataDir: folder });
  const config = { ...parseConfig(join(folder, 'c.yaml'), source, { HOME: folder }), mask: maskOf([SECRET]) };
  const store = await openStore(folder, log);
  const reads = { count: 0 };
  const ledger = await Ledger.open(
    {
      ...store,
      collections: (name, schema) =>
        store.collections(name, {
          parse(value) {
            reads.count += 1;
            return schema.parse(value);
          },
        }),
    },
    log,
  );
  const progress = new ProgressTracker();
  const texts: { patch: string; transcript?: string } = { patch: '' };
  const manager = {
    progress,
    desk: { takeEdits: async () => {} },
    artifacts: {
      patch: async () => [{ path: 'a', facts: { status: 'modified', kind: 'text' }, section: texts.patch }],
    },
    transcripts: { read: async () => texts.transcript },
  } as unknown as Manager;
  const presenter = new Presenter({ settings: () => config, ledger, progress, log });
  const seen = new SeenInputs(store.collections, log);
  const unused = { channels: new Channels(), reload: () => Promise.reject(new Error('not in this rig')) };
  const operator = new LocalOperatorApi({ settings: () => config, ledger, manager, presenter, seen, log, ...unused });
  onTestFinished(() => store.close());

  return {
    operator,
    config,
    ledger,
    progress,
    reads,
    texts,
    /** The first answer. */
    ask: <Q extends Query>(query: Q) =>
      new Promise<Extract<QueryResult, { kind: Q['kind'] }>>((resolve) => {
        const stop = operator.watch(query, (result) => {
          stop();
          resolve(result as Extract<QueryResult, { kind: Q['kind'] }>);
        });
      }),
    async file(turn: Turn) {
      await admit(ledger, turn);
      await ledger.markShown(turn.id, turn.revision + 1);
    },
    /** In one transaction, since the ledger would wait for the disk after each. */
    fileMany(turns: Turn[]) {
      const database = new Database(join(folder, 'store.sqlite'));
      const insert = database.prepare('INSERT INTO keyv (key, value) VALUES (?, ?)');
      database.exec('BEGIN');
      for (const value of turns) insert.run([`turns:${value.id}`, JSON.stringify({ value })]);
      database.exec('COMMIT');
      database.close();
    },
  };
}

/** `where` is `platform:thread`. Its tasks are the candidates of one request, and have succeeded unless they say. */
export function turnOf(where: string, ago: number, ...tasks: Partial<Task>[]): Turn {
  const [platform = '', id = ''] = where.split(':');
  const at = Date.now() - ago;
  const key = newTurnId(at);
  const taskOf = (task: Partial<Task>): Task => ({
    id: `t2${(tasksMade++).toString(36).padStart(3, '0')}`,
    request: key,
    group: key,
    person: 'UALICE',
    harness: 'ant',
    workspace: { name: 'shop', path: '/shop', git: true },
    lane: key,
    marker: key,
    brief: briefOf(`work in ${id}`),
    state: 'succeeded',
    phase: phaseFor(task.state ?? 'succeeded'),
    queuedAt: at,
    startedAt: at,
    endedAt: at + 4000,
    runs: [{ usage: {} }],
    notes: [],
    ...task,
  });
  const thread = { platform, channel: 'C1', id };
  return { id: key, thread, revision: 0, startedAt: at, requests: [{ key, skipped: [] }], tasks: tasks.map(taskOf) };
}

export function briefOf(objective: string): Task['brief'] {
  return { objective, mode: 'general', instructions: '', permission: 'edit' };
}

export function artifactOf(state: Artifact['state'], more: Partial<Artifact> = {}): Artifact {
  const files = [{ path: 'a.txt', added: 1, removed: 0 }];
  return { commit: 'c', tree: 't', files, state, since: 0, decisions: [], ...more };
}
