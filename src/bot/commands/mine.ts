import { askSummary } from '../../board/view/asks.ts';
import { markOf } from '../../board/view/figures.ts';
import { outcomeOf, requestText } from '../../board/view/summary.ts';
import { isWorkerOf } from '../../model/coordination.ts';
import { isLive, offers, openAsk, type Task } from '../../model/task.ts';
import { code, joined, say, type Text } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import { lines, type Part, textView } from '../../model/view.ts';
import type { Found } from '../../store/reader.ts';
import { roughDuration } from '../../util/format.ts';
import { masked } from '../../util/mask.ts';
import { linkParts } from '../directory.ts';
import type { Context, Response } from './context.ts';

const MAX_TASKS = 12;

export async function mine(context: Context): Promise<Response> {
  return { later: listOpenWork(context) };
}

async function listOpenWork(context: Context): Promise<Response> {
  const open = await openWork(context);
  // Behind a gateway, every host replies.
  const host = context.settings().relay?.host;
  const none = host ? say`You have no open work on ${code(host)}.` : say`You have no open work.`;
  if (open.length === 0) return { reply: textView(none) };
  const shown = open.slice(0, MAX_TASKS);
  const group = async (heading: Text, members: Found[]): Promise<Part[]> => [
    ...lines([members.length > 0 && heading], 'heading'),
    ...(await Promise.all(members.map((found) => entry(found, context)))).flat(),
  ];
  const waiting = open.filter(({ task }) => waitsForPerson(task));
  const hasHidden = shown.some(({ turn }) => !mayShow(turn.thread, context));
  const parts = [
    ...lines([host && code(host)]),
    ...(await group(
      say`Waiting for you`,
      shown.filter((found) => waiting.includes(found)),
    )),
    ...(await group(
      say`Under way`,
      shown.filter((found) => !waiting.includes(found)),
    )),
    ...lines(
      [
        open.length > shown.length && say`+${open.length - shown.length} more`,
        hasHidden && say`For the titles of work in other chats, ask me in a direct message.`,
        say`An id works in any chat with me, as in ${code(`log ${shown[0]?.task.id}`)}.`,
      ],
      'muted',
    ),
  ];
  return {
    reply: { summary: say`${waiting.length} waiting for you, ${open.length - waiting.length} under way`, parts },
  };
}

/** Asks come first, since they hold a task up. Then come changes to decide on, and last what needs nobody. */
async function openWork({ ledger, actor }: Context): Promise<Found[]> {
  const open: Found[] = [];
  for await (const turn of ledger.turns('pending')) {
    const isSupervised = (task: Task): boolean => turn.tasks.some((one) => isLive(one) && isWorkerOf(task, one));
    const isOpen = (task: Task): boolean =>
      openAsk(task) !== undefined || (!isSupervised(task) && (isLive(task) || offers(task, 'pending')));
    open.push(
      ...turn.tasks.filter((task) => task.person === actor.person && isOpen(task)).map((task) => ({ turn, task })),
    );
  }
  const rank = ({ task }: Found): number => (openAsk(task) ? 0 : isLive(task) ? 2 : 1);
  return open.sort((a, b) => rank(a) - rank(b) || b.task.queuedAt - a.task.queuedAt);
}

function waitsForPerson(task: Task): boolean {
  return !isLive(task) || openAsk(task) !== undefined;
}

async function entry({ turn: { thread }, task: stored }: Found, context: Context): Promise<Part[]> {
  const task = masked(stored, context.settings().mask);
  const { id, harness, workspace, endedAt, queuedAt } = task;
  const age = say`${roughDuration(Date.now() - (endedAt ?? queuedAt))} ago`;
  const link = await linkParts(context.chat, thread, id);
  if (!mayShow(thread, context)) return [...lines([joined([say`${markOf(task)} ${code(id)}`, harness, age])]), ...link];
  const ask = openAsk(task);
  return [
    ...lines([joined([say`${markOf(task)} ${requestText(task)}`, ask ? askSummary(ask) : outcomeOf(task)])]),
    ...lines([joined([code(id), harness, workspace.name, age])], 'muted'),
    ...link,
  ];
}

/** Others read a channel too, and what was asked in another chat may be private to it. */
function mayShow({ platform, channel }: Thread, { thread: here, message, local }: Context): boolean {
  return local || message?.direct === true || (platform === here.platform && channel === here.channel);
}
