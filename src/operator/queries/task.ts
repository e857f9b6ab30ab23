import { costText } from '../../board/view/figures.ts';
import { failureText } from '../../board/view/wording.ts';
import { Refusal } from '../../model/request.ts';
import { spendOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, joined, plain, say, type Text } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { Line } from '../../model/view.ts';
import type { Candidate, Card, Query } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Transcripts } from '../../store/transcripts.ts';
import { masked } from '../../util/mask.ts';
import { candidateChains } from './candidates.ts';
import type { Cards } from './cards.ts';
import { hasTask, type LiveQuery, paged } from './live-query.ts';

const TRANSCRIPT_CHARS = 60_000;

/** The task beside its rivals and their retries, which may be in later turns. */
export function compareQuery(id: string, cards: Cards): LiveQuery {
  let scope: string | undefined;
  const inThread = (turn: Turn): boolean => scope === undefined || scopeOf(turn.thread) === scope;
  return {
    onTurnChange: inThread,
    showsProgressOf: (turn) => scope !== undefined && inThread(turn),
    async read() {
      const { turn, task } = await cards.find(id);
      scope = scopeOf(turn.thread);
      const turns = await cards.turnsAround(turn);
      const candidates = candidateChains(task, tasksOf(turns)).flatMap((chain) =>
        turns
          .flatMap((one) => cards.of(one, ({ id }) => id === chain.at(-1)?.id))
          .flatMap((card) => candidateOf(card, chain)),
      );
      return { kind: 'compare', candidates };
    },
  };
}

export function transcriptQuery(
  query: Extract<Query, { kind: 'transcript' }>,
  store: Pick<Transcripts, 'read'>,
  cards: Cards,
  settings: Settings,
): LiveQuery {
  return {
    onTurnChange: hasTask(query.task),
    showsProgressOf: hasTask(query.task),
    async read() {
      const { task, card } = await cards.find(query.task);
      const kept = await store.read(task);
      if (kept === undefined && !isLive(task)) throw noTranscript(task);
      const whole = settings().mask(kept ?? '');
      const { page, pages } = paged(whole.length, TRANSCRIPT_CHARS, query.page);
      const text = whole.slice(pageStart(whole, page), page + 1 < pages ? pageStart(whole, page + 1) : undefined);
      return { kind: 'transcript', card, page, pages, text, outcome: outcomeOf(masked(task, settings().mask)) };
    },
  };
}

/** The board's words for a failure clip its detail, which the transcript has room for. */
function outcomeOf(task: Task): Text | undefined {
  if (!task.failure) return undefined;
  const [words, detail = ''] = [failureText(task), task.failure.detail?.trim()];
  return joined([words, !plain(words).includes(detail) && detail], '\n');
}

function candidateOf(card: Card, chain: readonly Task[]): Candidate | [] {
  const task = chain.at(-1);
  if (!task) return [];
  const { verification, artifact } = task;
  const times = chain.flatMap(({ startedAt, endedAt = Date.now() }) =>
    startedAt === undefined ? [] : endedAt - startedAt,
  );
  const { usd, known, unknown } = spendOf(chain);
  // Drop the row's line of figures (the one that ends with the cost), since the comparison shows them separately.
  const cost = !isLive(task) && costText(task);
  const isFigures = ({ tone, text }: Line): boolean => !tone && cost !== false && plain(text).endsWith(plain(cost));
  const figures = card.row.details.findLast(isFigures);
  return {
    ...card,
    row: { ...card.row, details: card.row.details.filter((line) => line !== figures) },
    verify: verification?.result,
    ms: times.length > 0 ? times.reduce((a, b) => a + b) : undefined,
    costUsd: known > 0 && unknown === 0 ? usd : undefined,
    files: artifact?.files ?? [],
  };
}

function noTranscript({ id, startedAt }: Task): Refusal {
  return new Refusal(
    'no_target',
    startedAt === undefined
      ? say`${code(id)} has not started, so it has no transcript.`
      : say`The transcript of ${code(id)} is no longer kept (${code('limits.maxTranscripts')}).`,
  );
}

/** A page starts at the start of a line, unless that line is longer than a page. */
function pageStart(text: string, page: number): number {
  const at = page * TRANSCRIPT_CHARS;
  const line = text.lastIndexOf('\n', at - 1) + 1;
  return page > 0 && at - line < TRANSCRIPT_CHARS ? line : at;
}
