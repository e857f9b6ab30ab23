import { gist, verdictText } from '../../board/view/asks.ts';
import { type Ask, askId, type Verdict } from '../../model/ask.ts';
import { Refusal } from '../../model/request.ts';
import { openAsk, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import type { Command } from '../grammar/command.ts';
import type { Context, Response } from './context.ts';
import { oneTarget } from './target.ts';

const READING_MS = 2000;

/** `allow`, `always`, `deny`, `answer`, and the button for a choice. */
export async function answer(context: Context, { name, target, argument = '' }: Command): Promise<Response> {
  const fits = (ask: Ask | undefined): boolean =>
    ask !== undefined && (name === 'deny' || (ask.tool !== undefined) === (name === 'allow' || name === 'always'));
  const [named, number] = target?.split('/') ?? [];
  const task = await oneTarget(context, named, {
    verb: name,
    among: (tasks) => tasks.filter((one) => fits(openAsk(one))),
    none:
      name === 'answer'
        ? say`No question is waiting in this thread.`
        : say`Nothing is waiting for approval in this thread.`,
  });
  const index = Number(number ?? task.asks?.length) - 1;
  const ask = task.asks?.[index];
  if (!ask || !fits(ask)) throw new Refusal('wrong_state', say`${code(task.id)} is not waiting for that.`);

  if (number === undefined && name !== 'deny' && (await mayMeanAnother(context, task, ask))) {
    const exact = code(`${name} ${askId(task, index)}${name === 'answer' ? ' …' : ''}`);
    throw new Refusal(
      'ambiguous',
      say`That may have been meant for an earlier request. Now waiting: ${gist(ask)}. If you mean that, say ${exact}.`,
    );
  }
  const verdict = { ...verdictOf(name, argument, ask, task), by: context.actor.person };
  if (await context.manager.answer(task.id, askId(task, index), verdict)) {
    return context.via === 'text'
      ? { reply: textView(say`${code(task.id)} ${gist(ask)} · ${verdictText(verdict)}`) }
      : {};
  }
  const closed = (await context.ledger.findTask(task.id))?.task.asks?.[index]?.verdict;
  throw new Refusal('wrong_state', say`That request of ${code(task.id)} is closed. ${verdictText(closed)}.`);
}

/** One request often follows hard on another, and nobody can have read it yet. */
async function mayMeanAnother({ ledger, message }: Context, { id }: Task, ask: Ask): Promise<boolean> {
  const asks = (await ledger.findTask(id))?.turn.tasks.flatMap((task) => task.asks ?? []) ?? [];
  const sentAt = Math.min(message?.at ?? Date.now(), Date.now());
  return !ask.verdict && sentAt < ask.at + READING_MS && asks.some(({ verdict, at }) => verdict && at < ask.at);
}

function verdictOf(name: Command['name'], words: string, { choices }: Ask, { id }: Task): Verdict {
  if (name === 'allow') return { how: 'allowed' };
  if (name === 'always') return { how: 'always' };
  if (name === 'deny') return { how: 'denied' };
  const spelt = name === 'answer' ? choices.find((choice) => choice.toLowerCase() === words.toLowerCase()) : undefined;
  const answer = spelt ?? (/^\d+$/.test(words) ? choices[Number(words) - 1] : undefined) ?? words;
  if (answer) return { how: 'answered', answer };
  throw new Refusal(
    'bad_request',
    say`The answer itself is missing. Write it like ${code(`answer ${id} ${choices[0] ?? 'yes'}`)}.`,
  );
}
