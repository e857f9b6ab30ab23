import type { Progress } from '../../model/progress.ts';
import { Refusal } from '../../model/request.ts';
import { say } from '../../model/text.ts';
import { isOpen, type Turn } from '../../model/turn.ts';
import type { Log } from '../../ports/log.ts';
import type { QueryResult } from '../../ports/queries.ts';
import type { Ledger } from '../../store/ledger.ts';
import { messageOf } from '../../util/strings.ts';
import type { LiveQuery } from './live-query.ts';

/** The least time between two reads of a query, since a harness may write hundreds of lines a second. */
const GAP_MS = 200;
const CLOCK_MS = 1000;

interface Watch {
  query: LiveQuery;
  refresh(): void;
}

/** Pushes the results of queries as they change. With no watch, it has no timer, holds no data and reads nothing. */
export class QueryWatcher {
  readonly #ledger: Ledger;
  readonly #log: Log;
  readonly #watches = new Set<Watch>();
  #unsubscribe: (() => void) | undefined;

  constructor(ledger: Ledger, progress: Progress, log: Log) {
    this.#ledger = ledger;
    this.#log = log;
    progress.on('change', (tasks) => this.#onProgress(tasks));
  }

  add(query: LiveQuery, onResult: (result: QueryResult) => void): () => void {
    let [isDue, isThrottled, last] = [false, false, ''];
    let timer: NodeJS.Timeout | undefined;

    const refresh = async (): Promise<void> => {
      isDue = true;
      if (isThrottled) return;
      [isDue, isThrottled] = [false, true];
      clearTimeout(timer);
      const result = await query.read().catch((error: unknown) => this.#unavailable(error));
      if (!this.#watches.has(watch)) return;
      const json = JSON.stringify(result);
      const isNew = json !== last;
      last = json;
      timer = setTimeout(() => afterGap(isNew && result.kind === 'transcript'), GAP_MS).unref();
      if (isNew) onResult(result);
    };
    const afterGap = (mayGrow: boolean): void => {
      isThrottled = false;
      const followed = this.#ledger.live().filter((turn) => query.showsProgressOf?.(turn));
      if (isDue) watch.refresh();
      // A running task's clock moves with no event, and a transcript reaches the disk just after its task has ended.
      else if (followed.some(isOpen) || mayGrow) timer = setTimeout(watch.refresh, CLOCK_MS - GAP_MS).unref();
      else if (query.holdsForMs) timer = setTimeout(watch.refresh, query.holdsForMs()).unref();
    };
    const watch: Watch = { query, refresh: () => void refresh().catch((error: unknown) => this.#unavailable(error)) };

    if (this.#watches.size === 0) this.#unsubscribe = this.#ledger.subscribe((turn) => this.#onTurnChange(turn));
    this.#watches.add(watch);
    watch.refresh();
    return () => {
      clearTimeout(timer);
      this.#watches.delete(watch);
      if (this.#watches.size === 0) this.#unsubscribe?.();
    };
  }

  refreshAll(): void {
    for (const { refresh } of this.#watches) refresh();
  }

  #onTurnChange(turn: Turn): void {
    for (const { query, refresh } of this.#watches) if (query.onTurnChange(turn)) refresh();
  }

  #onProgress(ids: ReadonlySet<string>): void {
    if (this.#watches.size === 0) return;
    const turns = this.#ledger.live().filter(({ tasks }) => tasks.some(({ id }) => ids.has(id)));
    for (const { query, refresh } of this.#watches) if (turns.some((turn) => query.showsProgressOf?.(turn))) refresh();
  }

  #unavailable(error: unknown): QueryResult {
    if (error instanceof Refusal) return { kind: 'unavailable', why: error.text };
    this.#log.error({ error: messageOf(error) }, 'could not answer the dashboard');
    return { kind: 'unavailable', why: say`That went wrong on the host: ${messageOf(error)}` };
  }
}
