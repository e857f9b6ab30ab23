import { askSummary } from '../../board/view/asks.ts';
import { markOf } from '../../board/view/figures.ts';
import { outcomeOf, requestText } from '../../board/view/summary.ts';
import { isWorkerOf } from '../../model/coordination.ts';
import { isLive, offers, openAsk, type Task } from '../../model/task.ts';
import { bold, code, joined, say, type Text } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import type { Turn } from '../../model/turn.ts';
import { lines, type Part, textView } from '../../model/view.ts';
import { roughDuration } from '../../util/format.ts';
import { masked } from '../../util/mask.ts';
import { linkParts } from '../directory.ts';
import type { Context, Response } from './context.ts';

const MAX_REQUESTS = 10;

/** The open tasks of one request. */
interface Work {
  thread: Thread;
  tasks: [Task, ...Task[]];
}

export async function mine(context: Context): Promise<Response> {
  return { later: listOpenWork(context) };
}

async function listOpenWork(context: Context): Promise<Response> {
  const open = await openWork(context);
  // Behind a gateway, every host replies.
  const host = context.settings().relay?.host;
  const [first] = open;
  if (!first)
    return { reply: textView(host ? say`You have no open work on ${code(host)}.` : say`You have no open work.`) };

  const shown = open.slice(0, MAX_REQUESTS);
  const section = async (heading: Text, members: Work[]): Promise<Part[]> => [
    ...lines([members.length > 0 && joined([heading, host])], 'heading'),
    ...(await Promise.all(members.map((work) => entry(work, context)))).flat(),
  ];
  const sections = await Promise.all([
    section(say`Waiting for you`, shown.filter(waitsForPerson)),
    section(
      say`Under way`,
      shown.filter((work) => !waitsForPerson(work)),
    ),
  ]);
  const hints = [
    open.length > shown.length && say`+${open.length - shown.length} more`,
    shown.some(({ thread }) => !mayShow(thread, context)) &&
      say`For the titles of work in other chats, ask me in a direct message.`,
    say`An id works in any chat with me, as in ${code(`log ${first.tasks[0].id}`)}.`,
  ];
  const waiting = open.filter(waitsForPerson).length;
  const summary = say`${waiting} waiting for you, ${open.length - waiting} under way`;
  return { reply: { summary, parts: [...sections.flat(), ...lines(hints, 'muted')] } };
}

/** Asks come first, since they hold a task up. Then come changes to decide on, and last what needs nobody. */
async function openWork({ ledger, actor }: Context): Promise<Work[]> {
  const open: Work[] = [];
  for await (const turn of ledger.turns('pending')) {
    const own = turn.tasks.filter((task) => task.person === actor.person && isOpenIn(turn, task));
    for (const key of new Set(own.map(({ request }) => request))) {
      const [task, ...others] = own.filter(({ request }) => request === key);
      if (task) open.push({ thread: turn.thread, tasks: [task, ...others] });
    }
  }
  const rank = (work: Work): number => (work.tasks.some(openAsk) ? 0 : waitsForPerson(work) ? 1 : 2);
  return open.sort((a, b) => rank(a) - rank(b) || b.tasks[0].queuedAt - a.tasks[0].queuedAt);
}

/** A worker is its coordinator's to deal with, except when it asks. */
function isOpenIn({ tasks }: Turn, task: Task): boolean {
  if (openAsk(task)) return true;
  return (isLive(task) || offers(task, 'pending')) && !tasks.some((one) => isLive(one) && isWorkerOf(task, one));
}

function waitsForPerson({ tasks }: Work): boolean {
  return tasks.some((task) => !isLive(task) || openAsk(task));
}

async function entry(work: Work, context: Context): Promise<Part[]> {
  const { thread, tasks } = masked(work, context.settings().mask);
  const [first] = tasks;
  const isShown = mayShow(thread, context);
  const age = say`${roughDuration(Date.now() - first.queuedAt)} ago`;
  const title = isShown ? joined([bold(requestText(first)), first.workspace.name]) : say`In another chat`;
  const row = (task: Task): Text => {
    const ask = openAsk(task);
    return joined([
      say`${markOf(task)} ${task.harness} ${code(task.id)}`,
      isShown && (ask ? askSummary(ask) : outcomeOf(task)),
    ]);
  };
  return [...lines([joined([title, age]), ...tasks.map(row)]), ...(await linkParts(context.chat, thread, first.id))];
}

/** Others read a channel too, and what was asked in another chat may be private to it. */
function mayShow({ platform, channel }: Thread, { thread: here, message, local }: Context): boolean {
  return local || message?.direct === true || (platform === here.platform && channel === here.channel);
}
