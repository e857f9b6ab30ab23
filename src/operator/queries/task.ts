import { costText } from '../../board/view/figures.ts';
import { Refusal } from '../../model/request.ts';
import { usageOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import { code, plain, say } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import type { Turn } from '../../model/turn.ts';
import type { Line } from '../../model/view.ts';
import type { Candidate, Card, DiffLine, Paged, Query } from '../../ports/queries.ts';
import type { Found } from '../../store/reader.ts';
import { brief, cardsOf } from './card.ts';
import { linesOf, sectionsOf } from './patch.ts';
import type { OverviewParts, Source } from './source.ts';

/** The closer looks at one task. */

const DIFF_LINES = 1000;
const TRANSCRIPT_CHARS = 60_000;

/** The task beside its rivals and their retries, which may be in later turns. */
export function compareSource(id: string, parts: OverviewParts): Source {
  let scope: string | undefined;
  const isOurs = (turn: Turn): boolean => scope === undefined || scopeOf(turn.thread) === scope;
  return {
    hears: isOurs,
    follows: (turn) => scope !== undefined && isOurs(turn),
    async read() {
      const { turn: own, task } = await find(id, parts);
      scope = scopeOf(own.thread);
      const { turns } = await parts.ledger.thread(own.thread);
      const isRival = ({ group, parent }: Task): boolean => group === task.group && parent === task.parent;
      const candidates = (turns.some((turn) => turn.id === own.id) ? turns : [own, ...turns]).flatMap((turn) =>
        cardsOf(turn, isRival, parts).flatMap((card) =>
          turn.tasks.filter((rival) => rival.id === card.row.id).map((rival) => candidateOf(card, rival)),
        ),
      );
      return { kind: 'compare', candidates };
    },
  };
}

export function diffSource(query: Extract<Query, { kind: 'diff' }>, parts: OverviewParts): Source {
  // An artifact's commit never changes, so git is asked once.
  let shown: (Paged & { file: number; lines: DiffLine[] }) | undefined;
  return {
    hears: holds(query.task),
    async read() {
      const { task, card } = await find(query.task, parts);
      if (!shown) {
        const sections = sectionsOf(parts.config.mask(await parts.manager.artifacts.patch(task)));
        const file = Math.max(0, Math.min(query.file, sections.length - 1));
        const lines = linesOf(sections[file] ?? '');
        const { page, pages } = paged(lines.length, DIFF_LINES, query.page);
        shown = { file, page, pages, lines: lines.slice(page * DIFF_LINES, (page + 1) * DIFF_LINES) };
      }
      return { kind: 'diff', card, files: task.artifact?.files ?? [], ...shown };
    },
  };
}

export function transcriptSource(query: Extract<Query, { kind: 'transcript' }>, parts: OverviewParts): Source {
  return {
    hears: holds(query.task),
    follows: holds(query.task),
    async read() {
      const { task, card } = await find(query.task, parts);
      const kept = await parts.manager.transcripts.read(task);
      if (kept === undefined && !isLive(task)) throw noTranscript(task);
      const whole = parts.config.mask(kept ?? '');
      const { page, pages } = paged(whole.length, TRANSCRIPT_CHARS, query.page);
      const text = whole.slice(pageStart(whole, page), page + 1 < pages ? pageStart(whole, page + 1) : undefined);
      return { kind: 'transcript', card, page, pages, text };
    },
  };
}

async function find(id: string, parts: OverviewParts): Promise<Found & { card: Card }> {
  const found = await parts.ledger.findTask(id);
  const [card] = found ? cardsOf(found.turn, (task) => task.id === id, parts) : [];
  if (!found || !card) throw new Refusal('no_target', [code(id), ' is not a task on record.']);
  return { ...found, card: brief(card) };
}

function holds(id: string): (turn: Turn) => boolean {
  return ({ tasks }) => tasks.some((task) => task.id === id);
}

function candidateOf(card: Card, task: Task): Candidate {
  const { startedAt, endedAt = Date.now(), verification, artifact } = task;
  // The row's line of figures, which ends with the cost, would repeat those that stand above it.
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

/** At the start of a line, unless the line is longer than a page. */
function pageStart(text: string, page: number): number {
  const at = page * TRANSCRIPT_CHARS;
  const line = text.lastIndexOf('\n', at - 1) + 1;
  return page > 0 && at - line < TRANSCRIPT_CHARS ? line : at;
}
