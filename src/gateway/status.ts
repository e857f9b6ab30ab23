import { bold, joined, listed, say } from '../model/text.ts';
import { lines, type View } from '../model/view.ts';
import { roughDuration } from '../util/format.ts';
import type { Fleet } from './fleet.ts';

/** `home` is the host of the thread that asks, which adds its own details in a reply of its own. */
export function fleetView(fleet: Fleet, home: string | undefined): View {
  const members = fleet.all();
  const summary = say`${members.filter((member) => fleet.isOnline(member)).length} of ${members.length} hosts online`;
  const parts = members.flatMap((member) => {
    const { host, slots, seenAt, workspaces, harnesses } = member;
    const state = fleet.isOnline(member)
      ? [say`✓ ${bold(host)}`, say`${slots.busy} of ${slots.total} slots busy`, say`${slots.queued} queued`]
      : [say`✗ ${bold(host)}`, say`offline for ${roughDuration(Date.now() - seenAt)}`];
    const installed = harnesses.flatMap(({ name, version }) =>
      version === undefined ? [] : `${name} ${version}`.trim(),
    );
    return [
      ...lines([joined([...state, host === home && say`this thread`])]),
      ...lines([joined([listed(workspaces.map(({ name }) => name)), joined(installed, ', ')])], 'muted'),
    ];
  });
  return { summary, parts: [...lines([summary], 'heading'), ...parts] };
}
