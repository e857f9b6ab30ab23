import { code, joined, say, type Text } from '../../model/text.ts';
import { lines, type Part, type View } from '../../model/view.ts';
import type { Status, TaskEntry } from '../../ports/operator.ts';
import { dollars, roughDuration } from '../../util/format.ts';
import { diffstat, spendText } from './figures.ts';

const MAX_LISTED = 10;

export function statusView({ harnesses, slots, running, queued, pending, spendToday }: Status): View {
  const summary = joined([
    say`${slots.busy} of ${slots.total} slots busy`,
    say`${queued.length} queued`,
    say`${pending.length} pending`,
  ]);
  const budget = spendToday.budgetUsd !== undefined && say`budget ${dollars(spendToday.budgetUsd)}`;
  return {
    summary,
    parts: [
      ...lines([summary], 'heading'),
      ...lines([joined([say`Spent today: ${spendText(spendToday)}`, budget])]),
      ...section(say`Agents`, harnesses.map(harnessText), harnesses.length),
      ...section(say`Running`, running.map(entryText)),
      ...section(say`Queued`, queued.map(entryText)),
      ...section(say`Waiting to be integrated`, pending.map(entryText)),
    ],
  };
}

function section(title: Text, texts: readonly Text[], most: number = MAX_LISTED): Part[] {
  if (texts.length === 0) return [];
  const more = texts.length > most && say`+${texts.length - most} more`;
  return [...lines([title], 'heading'), ...lines([...texts.slice(0, most), more])];
}

function harnessText(harness: Status['harnesses'][number]): Text {
  const { name, installed, version, unverified, running, maxConcurrent } = harness;
  if (!installed) return say`✗ ${name} · not installed`;
  const load = maxConcurrent ? say`${running} of ${maxConcurrent} slots busy` : running > 0 && say`${running} running`;
  return joined([say`✓ ${name}`, version, unverified && say`unverified`, load]);
}

function entryText({ id, harness, workspace, since, files, quarantined }: TaskEntry): Text {
  const age = roughDuration(Date.now() - Date.parse(since));
  return joined([
    say`${harness} ${code(id)}`,
    workspace,
    files && diffstat(files),
    quarantined && say`quarantined`,
    age,
  ]);
}
