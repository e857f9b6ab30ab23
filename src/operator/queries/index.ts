import { translated } from '../../board/language/translate.ts';
import type { Overview, Query } from '../../ports/queries.ts';
import { masked } from '../../util/mask.ts';
import { press } from './press.ts';
import { queueSource } from './queue.ts';
import type { OverviewParts, Source } from './source.ts';
import { spendSource } from './spend.ts';
import { compareSource, diffSource, transcriptSource } from './task.ts';
import { boardsSource, threadsSource } from './threads.ts';
import { Watches } from './watches.ts';

export function createOverview(parts: OverviewParts): Overview {
  const { config } = parts;
  const watches = new Watches(parts);
  const finished = <T>(value: T): T => translated(masked(value, config.mask), config.language);
  return {
    watch: (query, onSight) => watches.add(sourceOf(query, parts), (sight) => onSight(finished(sight))),
    press: async (id, action) => finished(await press(id, action, parts)),
  };
}

function sourceOf(query: Query, parts: OverviewParts): Source {
  switch (query.kind) {
    case 'threads':
      return threadsSource(query.limit, parts);
    case 'thread':
      return boardsSource(query.thread, parts);
    case 'queue':
      return queueSource(query.limit, parts);
    case 'spend':
      return spendSource(parts);
    case 'compare':
      return compareSource(query.task, parts);
    case 'diff':
      return diffSource(query, parts);
    case 'transcript':
      return transcriptSource(query, parts);
  }
}
