import { spendOf } from '../../model/spend.ts';
import { isLive, type Task } from '../../model/task.ts';
import { joined, listed, say, type Text } from '../../model/text.ts';
import { type Line, lines } from '../../model/view.ts';
import { spendText } from './figures.ts';

const MOST_LINES = 4;
const FILES_NAMED = 4;

/** What the rows of one fan-out say when they are read together. Each row has its own figures. */
export function comparisonOf(tasks: readonly Task[]): Line[] {
  if (tasks.length < 2 || tasks.some(isLive)) return [];
  const twins = groupsOf(
    tasks.filter(({ artifact }) => artifact),
    ({ artifact }) => artifact?.tree ?? '',
  );
  const identical = twins
    .filter((group) => group.length > 1)
    .map((group) => say`${names(group)} made identical changes`);
  const spend = spendOf(tasks);
  return lines([
    ...identical,
    ...overlaps(twins),
    spend.known + spend.unknown > 0 && say`Total spend: ${spendText(spend)}`,
  ]);
}

/** Files that differing artifacts have in common, grouped by who touched them. */
function overlaps(twins: readonly Task[][]): Text[] {
  const touches = twins.flatMap((group) => (group[0]?.artifact?.files ?? []).map(({ path }) => ({ path, group })));
  const shared = groupsOf(touches, ({ path }) => path)
    .filter((same) => same.length > 1)
    .map((same) => ({ path: same[0]?.path ?? '', tasks: same.flatMap(({ group }) => group) }));
  const texts = groupsOf(shared, ({ tasks }) => tasks.map(({ id }) => id).join()).map((files) => {
    const paths = files.map(({ path }) => path);
    return say`${names(files[0]?.tasks ?? [])} touch the same files: ${listed(paths, FILES_NAMED)}`;
  });
  return texts.length > MOST_LINES
    ? [...texts.slice(0, MOST_LINES), say`+${texts.length - MOST_LINES} more overlaps`]
    : texts;
}

function names(tasks: readonly Task[]): Text {
  const all = tasks.map(({ harness }) => harness);
  return say`${joined(all.slice(0, -1), ', ')} and ${all.at(-1) ?? ''}`;
}

function groupsOf<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}
