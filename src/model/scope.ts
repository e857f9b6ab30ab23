import { z } from 'zod';
import { Source } from './brief.ts';
import { isAuxiliary } from './coordination.ts';
import { offers, type Task } from './task.ts';
import { MAIN_THREAD, type Thread } from './thread.ts';
import { type Turn, tasksOf } from './turn.ts';

/** A preference with its time. The newest wins, so `withTurn` may see a turn twice or out of order. */
const Choice = z.object({ value: z.string(), at: z.number() });
type Choice = z.infer<typeof Choice>;

const Conversation = Choice.extend({ directory: z.string().optional() });
type Conversation = z.infer<typeof Conversation>;

/** What is kept for one thread beside its turns. */
export const Scope = z.object({
  /** The recent turns, the last that decided which branch the thread owns, and any with a pending artifact. Oldest first. */
  turns: z.array(z.object({ id: z.string(), pending: z.boolean(), decidesBranch: z.boolean().optional() })),
  workspace: Choice.optional(),
  harness: Choice.optional(),
  /** By lane. */
  conversations: z.record(z.string(), Conversation),
  /** A digest of each approval that was given for always. */
  grants: z.array(z.string()).optional(),
  /** The last message that was asked "Which one?", for the buttons under that question to send on. */
  undecided: z.object({ key: z.string(), person: z.string(), text: z.string(), source: Source.optional() }).optional(),
  /** When `new` was last said. Conversations from before then are over. */
  renewedAt: z.number(),
});
export type Scope = z.infer<typeof Scope>;

/** A thread's scope and turns, as admission and the commands read them. */
export interface ThreadState {
  thread: Thread;
  /** The stored scope, brought up to date with the live turns. */
  scope: Scope;
  /** Oldest first. */
  turns: Turn[];
}

export const EMPTY_SCOPE: Scope = { turns: [], conversations: {}, renewedAt: 0 };

const RECENT_TURNS = 20;

export function withTurn(scope: Scope, turn: Turn): Scope {
  const entry = {
    id: turn.id,
    pending: turn.tasks.some((task) => offers(task, 'pending')),
    ...(turn.tasks.some(decidesBranch) && { decidesBranch: true }),
  };
  // Turn ids sort newest first.
  const all = [...scope.turns.filter(({ id }) => id !== turn.id), entry].sort((a, b) => (a.id < b.id ? 1 : -1));
  const recent = [all, all.filter((one) => one.decidesBranch)].flatMap((some) => some.slice(-RECENT_TURNS));
  const turns = all.filter((one) => one.pending || one === entry || recent.includes(one));
  return turn.tasks.reduce((folded, task) => withChoices(folded, task, turn), { ...scope, turns });
}

export function conversationOf(scope: Scope, lane: string): Conversation | undefined {
  const conversation = scope.conversations[lane];
  return conversation && conversation.at > scope.renewedAt ? conversation : undefined;
}

/**
 * The tasks that a new request may build on. In a continuous direct chat, `new` stands for starting another thread, and
 * only `--on` reaches back before it.
 */
export function currentTasks({ thread, scope, turns }: ThreadState, { on }: { on?: string }): Task[] {
  const since = thread.id === MAIN_THREAD && on === undefined ? scope.renewedAt : Number.NEGATIVE_INFINITY;
  return tasksOf(turns).filter(({ queuedAt }) => queuedAt > since);
}

function withChoices(scope: Scope, task: Task, turn: Turn): Scope {
  if (isAuxiliary(task)) return scope;
  const alone = turn.tasks.every((other) => other === task || other.request !== task.request);
  const isChosen = alone && task.failure?.code !== 'not_installed';
  const usedAt = task.artifact?.state === 'integrated' ? task.artifact.since : isChosen ? task.queuedAt : undefined;
  const { conversation, directory } = task.runs.at(-1) ?? {};
  return {
    ...scope,
    workspace: newer(scope.workspace, { value: task.workspace.name, at: task.queuedAt }),
    harness: usedAt === undefined ? scope.harness : newer(scope.harness, { value: task.harness, at: usedAt }),
    conversations: {
      ...scope.conversations,
      ...(conversation && {
        [task.lane]: newer(scope.conversations[task.lane], { value: conversation, directory, at: task.queuedAt }),
      }),
    },
  };
}

function newer<T extends Choice>(known: T | undefined, choice: T): T {
  return known && known.at > choice.at ? known : choice;
}

/** Whether a task has a say in which branch its thread owns. */
function decidesBranch({ brief, artifact, ending }: Task): boolean {
  return Boolean(brief.branch || brief.fresh || artifact?.delivery || ending);
}
