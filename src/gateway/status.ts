import { bold, joined, listed, say } from '../model/text.ts';
import { lines, type View } from '../model/view.ts';
import { roughDuration } from '../util/format.ts';
import type { Fleet } from './fleet.ts';

/** The gateway's reply to `status`. `pinned` is the host of the asking thread, which sends its details separately. */
export function fleetView(fleet: Fleet, pinned: string | undefined): View {
  const hosts = fleet.all();
  const summary = say`${hosts.filter((known) => fleet.isOnline(known)).length} of ${hosts.length} hosts online`;
  const parts = hosts.flatMap((known) => {
    const { host, slots, seenAt, workspaces, harnesses } = known;
    const state = fleet.isOnline(known)
      ? [say`✓ ${bold(host)}`, say`${slots.busy} of ${slots.total} slots busy`, say`${slots.queued} queued`]
      : [say`✗ ${bold(host)}`, say`offline for ${roughDuration(Date.now() - seenAt)}`];
    const installed = harnesses.flatMap(({ name, version }) =>
      version === undefined ? [] : `${name} ${version}`.trim(),
    );
    return [
      ...lines([joined([...state, host === pinned && say`this thread`])]),
      ...lines([joined([listed(workspaces.map(({ name }) => name)), joined(installed, ', ')])], 'muted'),
    ];
  });
  return { summary, parts: [...lines([summary], 'heading'), ...parts] };
}
