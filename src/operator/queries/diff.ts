import type { Artifacts } from '../../artifacts/artifacts.ts';
import type { Manager } from '../../delegation/manager.ts';
import { PATCH_MB } from '../../model/patch.ts';
import { hasChanges, type Task } from '../../model/task.ts';
import { tasksOf } from '../../model/turn.ts';
import type { Diff, DiffLine, Query } from '../../ports/queries.ts';
import { candidateChains } from './candidates.ts';
import type { Cards } from './cards.ts';
import { hasTask, type LiveQuery, paged } from './live-query.ts';
import { lineEndingsOf, linesOf, withWholeFile } from './patch.ts';

const PAGE_LINES = 1000;

type DiffQuery = Extract<Query, { kind: 'diff' }>;
type Contents = Omit<Diff, 'kind' | 'card' | 'candidates'>;

export function diffQuery(
  query: DiffQuery,
  { artifacts, desk }: Pick<Manager, 'artifacts' | 'desk'>,
  cards: Cards,
): LiveQuery {
  // Git is asked again only if the artifact has a new commit, as after edits by hand.
  let contents: Contents | undefined;
  return {
    onTurnChange: hasTask(query.task),
    // The card says what its Integrate or Undo waits for, which changes while the turn does not.
    showsProgressOf: ({ tasks }) => tasks.some(({ id, artifact }) => id === query.task && artifact?.intent),
    async read() {
      if (!contents) await desk.takeEdits((await cards.find(query.task)).turn.thread);
      const { turn, task, card } = await cards.find(query.task);
      if (!contents || contents.commit !== task.artifact?.commit) contents = await contentsOf(query, task, artifacts);
      const path = contents.files[contents.file]?.path;
      const candidates = candidateChains(task, tasksOf(await cards.turnsAround(turn)))
        .flatMap((chain) => (chain.some(({ id }) => id === task.id) ? task : (chain.at(-1) ?? [])))
        .filter(hasChanges)
        .map(({ id, harness, artifact }) => {
          const file = artifact?.files.findIndex((change) => change.path === path) ?? 0;
          return { id, harness, file: Math.max(0, file) };
        });
      return { kind: 'diff', card, candidates, ...contents };
    },
  };
}

async function contentsOf(query: DiffQuery, task: Task, artifacts: Artifacts): Promise<Contents> {
  const patch = await artifacts.patch(task, task.artifact?.files[query.file]?.path);
  const files = patch.map(({ path, added, removed, facts }) => ({ path, added, removed, ...facts }));
  const file = Math.max(0, Math.min(query.file, patch.length - 1));
  const { section } = patch[file] ?? { section: '' };
  const changed = linesOf(section ?? '');
  const { path, status, kind } = files[file] ?? {};
  const canExpand = (status === 'modified' || status === 'renamed') && kind === 'text' && section !== undefined;
  const whole = Boolean(canExpand && query.whole);
  const all: DiffLine[] =
    whole && path ? withWholeFile(changed, String(await artifacts.file(task, 'after', path))) : changed;
  const { page, pages } = paged(all.length, PAGE_LINES, query.page);
  const lines = all.slice(page * PAGE_LINES, (page + 1) * PAGE_LINES);
  return {
    commit: task.artifact?.commit ?? '',
    files,
    file,
    page,
    pages,
    lines,
    overMb: section === undefined ? PATCH_MB : undefined,
    whole,
    canExpand,
    lineEndings: lineEndingsOf(changed),
  };
}
