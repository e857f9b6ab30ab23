import { problemText, schedulesView, scheduleView } from '../../board/view/schedules.ts';
import type { ScheduleEntry } from '../../delegation/schedules.ts';
import { mayActOn, Refusal } from '../../model/request.ts';
import { code, listed, say } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import { byName } from '../../settings/config.ts';
import type { Arguments, Context, Response } from './context.ts';

/** `schedules` lists them. `schedules run`, `pause` or `resume` acts on the one that is named. */
export async function schedules(context: Context, { target: verb, argument: name }: Arguments): Promise<Response> {
  const { manager, actor } = context;
  const all = await manager.schedules.list();
  const entries = all.filter(({ isElsewhere }) => !isElsewhere);
  if (entries.length === 0) {
    const none = all[0]
      ? say`Other hosts run these schedules.`
      : say`There are no schedules. Add one under ${code('schedules')} in the config.`;
    return { reply: textView(none), failed: verb ? 'no_target' : undefined };
  }
  if (!verb) return { reply: schedulesView(entries, Date.now()) };
  const entry = name === undefined && entries.length === 1 ? entries[0] : byName(entries, name);
  if (!entry) {
    const [names, example] = [listed(entries.map((one) => one.name)), code(`schedules ${verb} ${entries[0]?.name}`)];
    throw new Refusal('bad_request', say`The schedules are ${names}. Name one, as in ${example}.`);
  }
  if (!mayActOn(actor, { person: entry.as }))
    throw new Refusal(
      'not_allowed',
      say`${code(entry.name)} runs as ${code(entry.as)}. Only they or an admin may do that.`,
    );
  // Either may have to wait for a firing that a slow platform holds up.
  return { later: verb === 'run' ? runNow(context, entry) : setPaused(context, entry, verb === 'pause') };
}

async function runNow({ manager, actor, key }: Context, entry: ScheduleEntry): Promise<Response> {
  const state = await manager.schedules.runNow(entry, { key, by: actor.person });
  if (state.problem === undefined)
    return { reply: textView(say`${code(entry.name)} has a new thread in ${code(entry.channel)}.`) };
  return { reply: textView(problemText({ ...entry, ...state })), failed: 'unavailable' };
}

async function setPaused({ manager, actor }: Context, entry: ScheduleEntry, isPaused: boolean): Promise<Response> {
  const state = await manager.schedules.setPausedBy(entry, isPaused ? actor.person : undefined);
  return { reply: scheduleView({ ...entry, ...state }, Date.now()) };
}
