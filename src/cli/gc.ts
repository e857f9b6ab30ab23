import { connectOperator } from '../app/connect-operator.ts';
import type { GarbageReport, Reclaimed } from '../ports/gc.ts';
import { type ConfigOption, requireConfig } from './config.ts';

const WHY_KEPT: Record<GarbageReport['kept'][number]['why'], string> = {
  in_use: 'a task has it',
  recent: 'it was used recently',
  unsaved: 'its files could not be saved. Delete it when you have what you need',
  rescued: 'rescued work. Delete it when you have what you need',
};

export async function gc(options: ConfigOption & { dryRun?: boolean; json?: boolean }): Promise<number> {
  const { operator, host } = await connectOperator(requireConfig(options));
  const report = await operator.gc({ dryRun: options.dryRun === true }).finally(() => host?.close());
  console.log(options.json ? JSON.stringify(report, undefined, 2) : reportText(report));
  return report.errors.length > 0 ? 1 : 0;
}

function reportText({ dryRun, lanes, refs, journals, files, turns = 0, bytes, kept, errors }: GarbageReport): string {
  const removed = { lane: lanes, ref: refs, journal: journals, 'other folder': files, 'old turn': { length: turns } };
  const counts = Object.entries(removed)
    .filter(([, { length }]) => length > 0)
    .map(([name, { length }]) => `${length} ${name}${length === 1 ? '' : 's'}`);
  const sized = (folder: Reclaimed): string => `  ${folder.path} (${size(folder.bytes)})`;
  const verb = dryRun ? 'Would remove' : 'Removed';
  return [
    counts.length > 0 ? `${verb} ${counts.join(', ')}: ${size(bytes)}.` : 'There is nothing to remove.',
    ...[...lanes, ...journals, ...files].map(sized),
    ...refs.map(({ repository, name }) => `  ${name} in ${repository}`),
    ...kept.map(({ what, why }) => `Kept ${what}: ${WHY_KEPT[why]}.`),
    ...errors.map((error) => `Failed: ${error}`),
  ].join('\n');
}

function size(bytes: number): string {
  const [name, unit] = bytes >= 1e9 ? ['GB', 1e9] : bytes >= 1e6 ? ['MB', 1e6] : ['kB', 1e3];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}
