import { askSummary, verdictText } from '../../board/view/asks.ts';
import { type Ask, askId, type Verdict } from '../../model/ask.ts';
import { Refusal } from '../../model/request.ts';
import { openAsk, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { textView } from '../../model/view.ts';
import { hasExtras } from '../../ports/chat.ts';
import { type Arguments, type Context, type Handler, type Response, sourceOf } from './context.ts';
import { oneTarget } from './target.ts';

const READING_MS = 2000;

/** `choose` is the button for one of a question's choices. */
type Verb = 'allow' | 'allow all' | 'always' | 'deny' | 'answer' | 'choose';

export function answerAsk(name: Verb): Handler {
  return (context, args) => giveVerdict(context, name, args);
}

async function giveVerdict(context: Context, name: Verb, { target, argument = '' }: Arguments): Promise<Response> {
  const fits = (ask: Ask | undefined): boolean =>
    ask !== undefined && (name === 'deny' || (ask.tool !== undefined) === (name !== 'answer' && name !== 'choose'));
  const [named, number] = target?.split('/') ?? [];
  const task = await oneTarget(context, named, {
    verb: name,
    select: (tasks) => tasks.filter((one) => fits(openAsk(one))),
    none:
      name === 'answer'
        ? say`No question is waiting in this thread.`
        : say`Nothing is waiting for approval in this thread.`,
  });
  const index = Number(number ?? task.asks?.length) - 1;
  const ask = task.asks?.[index];
  if (!ask || !fits(ask)) throw new Refusal('wrong_state', say`${code(task.id)} is not waiting for that.`);
  if (name === 'always' && ask.isOpaque) {
    const advice = say`${code('allow')} lets it through this once.`;
    throw new Refusal(
      'bad_request',
      say`The agent has not said what this call does, so it cannot be allowed for always. ${advice}`,
    );
  }

  if (number === undefined && name !== 'deny' && (await mayMeanAnother(context, task, ask))) {
    const exact = code(`${name} ${askId(task, index)}${name === 'answer' ? ' …' : ''}`);
    throw new Refusal(
      'ambiguous',
      say`That may have been meant for an earlier request. Now waiting: ${askSummary(ask)}. If you mean that, say ${exact}.`,
    );
  }
  const verdict = { ...verdictOf(name, argument, ask, task), by: context.actor.person };
  if (await context.manager.answer(task.id, askId(task, index), verdict)) {
    if (name === 'answer') await passOnExtras(context, task);
    return context.via === 'text'
      ? { reply: textView(say`${code(task.id)} ${askSummary(ask)} · ${verdictText(verdict)}`) }
      : {};
  }
  const closed = (await context.ledger.findTask(task.id))?.task.asks?.[index]?.verdict;
  throw new Refusal('wrong_state', say`That request of ${code(task.id)} is closed. ${verdictText(closed)}.`);
}

/** An answer is only words, so whatever came with it follows as a message to the run. */
async function passOnExtras(context: Context, { harness }: Task): Promise<void> {
  const source = sourceOf(context);
  if (!source || !hasExtras(source)) return;
  await context.manager.admission.submit(context, {
    objective: 'This came with my answer.',
    harnesses: [harness],
    source,
  });
}

/** Whether the ask is too new to have been read, and follows another that the reply may have been meant for. */
async function mayMeanAnother({ ledger, message }: Context, { id }: Task, ask: Ask): Promise<boolean> {
  const asks = (await ledger.findTask(id))?.turn.tasks.flatMap((task) => task.asks ?? []) ?? [];
  const sentAt = ledger.clock.now() - Math.max(0, Date.now() - (message?.at ?? Date.now()));
  return !ask.verdict && sentAt < ask.at + READING_MS && asks.some(({ verdict, at }) => verdict && at < ask.at);
}

function verdictOf(name: Verb, words: string, { choices }: Ask, { id }: Task): Verdict {
  if (name === 'allow') return { how: 'allowed' };
  if (name === 'allow all') return { how: 'all' };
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
