import { Refusal } from '../../model/request.ts';
import { say } from '../../model/text.ts';
import { isOpen, type Turn } from '../../model/turn.ts';
import type { QueryResult } from '../../ports/queries.ts';
import { messageOf } from '../../util/strings.ts';
import type { OverviewParts, Source } from './source.ts';

/** One step changes a record several times, and a harness may write hundreds of lines a second. */
const GAP_MS = 200;
const CLOCK_MS = 1000;

interface Watch {
  source: Source;
  refresh(): void;
}

/** Pushes answers as they change. With nobody watching it has no timer, holds no data and reads nothing. */
export class Watches {
  readonly #parts: OverviewParts;
  readonly #watches = new Set<Watch>();
  #unsubscribe: (() => void) | undefined;
  #hearsProgress = false;

  constructor(parts: OverviewParts) {
    this.#parts = parts;
  }

  add(source: Source, onSight: (sight: QueryResult) => void): () => void {
    const { ledger } = this.#parts;
    let [isDue, isResting, last] = [false, false, ''];
    let timer: NodeJS.Timeout | undefined;

    const refresh = async (): Promise<void> => {
      isDue = true;
      if (isResting) return;
      [isDue, isResting] = [false, true];
      clearTimeout(timer);
      const sight = await source.read().catch((error: unknown) => this.#explain(error));
      if (!this.#watches.has(watch)) return;
      const json = JSON.stringify(sight);
      const isNew = json !== last;
      last = json;
      timer = setTimeout(() => rested(isNew && sight.kind === 'transcript'), GAP_MS).unref();
      if (isNew) onSight(sight);
    };
    const rested = (mayGrow: boolean): void => {
      isResting = false;
      const followed = ledger.live().filter((turn) => source.follows?.(turn));
      if (isDue) watch.refresh();
      // A running task's clock moves with no event, and a transcript reaches the disk just after its task has ended.
      else if (followed.some(isOpen) || mayGrow) timer = setTimeout(watch.refresh, CLOCK_MS - GAP_MS).unref();
    };
    const watch: Watch = { source, refresh: () => void refresh().catch((error: unknown) => this.#explain(error)) };

    if (this.#watches.size === 0) this.#listen();
    this.#watches.add(watch);
    watch.refresh();
    return () => {
      clearTimeout(timer);
      this.#watches.delete(watch);
      if (this.#watches.size === 0) this.#unsubscribe?.();
    };
  }

  #listen(): void {
    this.#unsubscribe = this.#parts.ledger.subscribe(this.#onChange);
    // Progress has no way to stop listening, so one listener serves for good.
    if (!this.#hearsProgress) this.#parts.manager.progress.on('change', (tasks) => this.#onProgress(tasks));
    this.#hearsProgress = true;
  }

  readonly #onChange = (turn: Turn): void => {
    for (const { source, refresh } of this.#watches) if (source.hears(turn)) refresh();
  };

  #onProgress(ids: ReadonlySet<string>): void {
    if (this.#watches.size === 0) return;
    const turns = this.#parts.ledger.live().filter(({ tasks }) => tasks.some(({ id }) => ids.has(id)));
    for (const { source, refresh } of this.#watches) if (turns.some((turn) => source.follows?.(turn))) refresh();
  }

  #explain(error: unknown): QueryResult {
    if (error instanceof Refusal) return { kind: 'unavailable', why: error.text };
    this.#parts.log.error({ error: messageOf(error) }, 'could not answer the local page');
    return { kind: 'unavailable', why: say`That went wrong on the host: ${messageOf(error)}` };
  }
}
