import type { Artifacts } from '../../artifacts/artifacts.ts';
import { costText } from '../../board/view/figures.ts';
import { Refusal } from '../../model/request.ts';
import { usageOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, plain, say } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import { type Turn, tasksOf } from '../../model/turn.ts';
import type { Line } from '../../model/view.ts';
import type { Candidate, Card, DiffLine, Paged, Query } from '../../ports/queries.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Transcripts } from '../../store/transcripts.ts';
import type { Cards } from './cards.ts';
import type { LiveQuery } from './live-query.ts';
import { linesOf, sectionsOf } from './patch.ts';

const DIFF_LINES = 1000;
const TRANSCRIPT_CHARS = 60_000;

type QueryOf<Kind> = Extract<Query, { kind: Kind }>;

/** The task beside its rivals and their retries, which may be in later turns. */
export function compareQuery(id: string, ledger: Ledger, cards: Cards): LiveQuery {
  let scope: string | undefined;
  const inThread = (turn: Turn): boolean => scope === undefined || scopeOf(turn.thread) === scope;
  return {
    onTurnChange: inThread,
    showsProgressOf: (turn) => scope !== undefined && inThread(turn),
    async read() {
      const { turn: own, task } = await cards.find(id);
      scope = scopeOf(own.thread);
      const { turns } = await ledger.thread(own.thread);
      const isRival = ({ group, parent }: Task): boolean => group === task.group && parent === task.parent;
      const all = turns.some((turn) => turn.id === own.id) ? turns : [own, ...turns];
      const tasks = tasksOf(all);
      const candidates = all
        .flatMap((turn) => cards.of(turn, isRival))
        .flatMap((card) => tasks.filter(({ id }) => id === card.row.id).map((rival) => candidateOf(card, rival)));
      return { kind: 'compare', candidates };
    },
  };
}

export function diffQuery(query: QueryOf<'diff'>, artifacts: Artifacts, cards: Cards): LiveQuery {
  // An artifact's commit never changes, so git is asked once.
  let shown: (Paged & { file: number; lines: DiffLine[] }) | undefined;
  return {
    onTurnChange: hasTask(query.task),
    async read() {
      const { task, card } = await cards.find(query.task);
      if (!shown) {
        const sections = sectionsOf(await artifacts.patch(task));
        const file = Math.max(0, Math.min(query.file, sections.length - 1));
        const lines = linesOf(sections[file] ?? '');
        const { page, pages } = paged(lines.length, DIFF_LINES, query.page);
        shown = { file, page, pages, lines: lines.slice(page * DIFF_LINES, (page + 1) * DIFF_LINES) };
      }
      return { kind: 'diff', card, files: task.artifact?.files ?? [], ...shown };
    },
  };
}

export function transcriptQuery(
  query: QueryOf<'transcript'>,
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
      return { kind: 'transcript', card, page, pages, text };
    },
  };
}

function hasTask(id: string): (turn: Turn) => boolean {
  return ({ tasks }) => tasks.some((task) => task.id === id);
}

function candidateOf(card: Card, task: Task): Candidate {
  const { startedAt, endedAt = Date.now(), verification, artifact } = task;
  // Drop the row's line of figures (the one that ends with the cost), since the comparison shows them separately.
  const cost = !isLive(task) && costText(task);
  const isFigures = ({ tone, text }: Line): boolean => !tone && cost !== false && plain(text).endsWith(plain(cost));
  const figures = card.row.details.findLast(isFigures);
  return {
    ...card,
    row: { ...card.row, details: card.row.details.filter((line) => line !== figures) },
    verify: verification?.result,
    ms: startedAt === undefined ? undefined : endedAt - startedAt,
    costUsd: usageOf(task).costUsd,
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

function paged(length: number, size: number, wanted: number = Number.POSITIVE_INFINITY): Paged {
  const pages = Math.max(1, Math.ceil(length / size));
  return { page: Math.min(wanted, pages - 1), pages };
}

/** A page starts at the start of a line, unless that line is longer than a page. */
function pageStart(text: string, page: number): number {
  const at = page * TRANSCRIPT_CHARS;
  const line = text.lastIndexOf('\n', at - 1) + 1;
  return page > 0 && at - line < TRANSCRIPT_CHARS ? line : at;
}
