import { actorText } from '../../model/coordination.ts';
import type { Firing, ScheduleState } from '../../model/schedule.ts';
import { bold, code, joined, say, type Text } from '../../model/text.ts';
import { lines, type Part, type View } from '../../model/view.ts';
import { nextDue } from '../../settings/cron.ts';
import type { Schedule } from '../../settings/schema.ts';
import { roughDuration } from '../../util/format.ts';
import { oneLine } from '../../util/strings.ts';

/** A firing that starts within this long of its time is on time. */
const GRACE_MS = 120_000;
const REQUEST_CHARS = 200;

type Named = Schedule & { name: string };

/** The message that opens a firing's thread. */
export function firingView(schedule: Named, { due, by, isSeveral }: Firing, now: number): View {
  const name = bold(schedule.name);
  const summary = by ? say`Schedule ${name}, started by ${actorText(by)}` : say`Schedule ${name}`;
  const late =
    (now - due > GRACE_MS || isSeveral === true) && say`This runs late. It was due at ${timeText(due, schedule)}.`;
  const several = isSeveral && say`It also stands for the runs that were due since.`;
  return { summary, parts: [...lines([summary]), ...lines([late && joined([late, several], ' ')], 'warning')] };
}

export function schedulesView(entries: readonly (Named & ScheduleState)[], now: number): View {
  const summary = say`Schedules`;
  return { summary, parts: [...lines([summary], 'heading'), ...entries.flatMap((entry) => entryParts(entry, now))] };
}

/** One schedule, as the answer to Pause or Resume. */
export function scheduleView(entry: Named & ScheduleState, now: number): View {
  return { summary: titleOf(entry, now), parts: entryParts(entry, now) };
}

export function problemText({ channel, problem = '', firing }: Schedule & ScheduleState): Text {
  const failed = say`I could not open a thread in ${code(channel)}: ${problem}.`;
  return firing ? say`${failed} I will keep trying.` : failed;
}

function entryParts(entry: Named & ScheduleState, now: number): Part[] {
  const { name, cron, channel, as, request, pausedBy, problem } = entry;
  const toggle = pausedBy ? { label: say`Resume`, verb: 'resume' } : { label: say`Pause`, verb: 'pause' };
  const buttons = [{ label: say`Run now`, verb: 'run' }, toggle];
  return [
    ...lines([titleOf(entry, now)]),
    ...lines([joined([oneLine(request, REQUEST_CHARS), code(cron), say`in ${code(channel)} as ${code(as)}`])], 'muted'),
    ...lines([problem !== undefined && problemText(entry)], 'warning'),
    { kind: 'buttons', buttons: buttons.map(({ label, verb }) => ({ label, action: `schedules ${verb} ${name}` })) },
  ];
}

function titleOf(entry: Named & ScheduleState, now: number): Text {
  const due = nextDue(entry, Math.max(now, entry.until));
  const next = due !== undefined && say`next in ${roughDuration(due - now)}, at ${timeText(due, entry)}`;
  return joined([bold(entry.name), entry.pausedBy ? say`paused by ${actorText(entry.pausedBy)}` : next]);
}

/** `2027-03-28 03:00 Europe/Berlin`. Swedish writes dates in that order, which reads the same in every language. */
function timeText(at: number, { timezone }: Schedule): string {
  const format = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'short', timeZone: timezone });
  return `${format.format(at)} ${timezone ?? format.resolvedOptions().timeZone}`;
}
