import { hasArtifact, isLive, type Task, type TaskWithArtifact } from '../../model/task.ts';
import { joined, listed, say, type Text } from '../../model/text.ts';
import { type Line, lines } from '../../model/view.ts';

const MAX_OVERLAPS = 4;
const FILES_NAMED = 4;

type Group<T> = [T, ...T[]];

/** The lines below a settled fan-out: who made identical changes, and whose files overlap. */
export function comparisonOf(tasks: readonly Task[]): Line[] {
  if (tasks.length < 2 || tasks.some(isLive)) return [];
  const byTree = groupBy(tasks.filter(hasArtifact), ({ artifact }) => artifact.tree);
  const identical = byTree
    .filter((group) => group.length > 1)
    .map((group) => say`${names(group)} made identical changes`);
  return lines([...identical, ...overlaps(byTree)]);
}

/** Files that differing artifacts have in common, grouped by who touched them. */
function overlaps(byTree: readonly Group<TaskWithArtifact>[]): Text[] {
  const touches = byTree.flatMap((group) => group[0].artifact.files.map(({ path }) => ({ path, group })));
  const shared = groupBy(touches, ({ path }) => path)
    .filter((same) => same.length > 1)
    .map((same) => ({ path: same[0].path, tasks: same.flatMap(({ group }) => group) }));
  const texts = groupBy(shared, ({ tasks }) => tasks.map(({ id }) => id).join()).map((files) => {
    const paths = files.map(({ path }) => path);
    return say`${names(files[0].tasks)} touch the same files: ${listed(paths, FILES_NAMED)}`;
  });
  return texts.length > MAX_OVERLAPS
    ? [...texts.slice(0, MAX_OVERLAPS), say`+${texts.length - MAX_OVERLAPS} more overlaps`]
    : texts;
}

function names(tasks: readonly Task[]): Text {
  const all = tasks.map(({ harness }) => harness);
  return say`${joined(all.slice(0, -1), ', ')} and ${all.slice(-1)}`;
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Group<T>[] {
  const groups = new Map<string, Group<T>>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    groups.set(keyOf(item), group ? [...group, item] : [item]);
  }
  return [...groups.values()];
}
