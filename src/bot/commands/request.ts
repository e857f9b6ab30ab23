import { createHash } from 'node:crypto';
import { type Choice, Refusal } from '../../model/request.ts';
import { code, mention, say } from '../../model/text.ts';
import { type Button, textView } from '../../model/view.ts';
import type { Config } from '../../settings/config.ts';
import { modeNames } from '../../settings/modes.ts';
import { parseRequest, type Vocabulary } from '../grammar/request.ts';
import { answerAsk } from './answer.ts';
import { type Arguments, type Context, type Response, sourceOf } from './context.ts';

/** Admits what a person wrote, if it is no command. */
export async function submit(context: Context, text: string): Promise<Response> {
  const request = parseRequest(text, vocabularyOf(context.settings()));
  return { accepted: await context.manager.admission.submit(context, { ...request, source: sourceOf(context) }) };
}

/** A button has no room for a message, so the thread keeps the last one that was asked "Which one?". */
export async function pickButtons(context: Context, text: string, choices: readonly Choice[]): Promise<Button[]> {
  const { ledger, thread, key, actor } = context;
  const undecided = { key, person: actor.person, text, source: sourceOf(context) };
  await ledger.transaction((tx) => tx.changeScope(thread, { undecided }));
  return choices.map(({ label, target }) => ({ label, action: `pick ${target} ${digestOf(key)}` }));
}

/** Sends that message to the chosen harness, or as the answer to the chosen task's question. */
export async function pick(context: Context, { target = '', argument }: Arguments): Promise<Response> {
  const { ledger, thread, actor, manager, settings } = context;
  const { undecided } = (await ledger.thread(thread)).scope;
  if (!undecided || digestOf(undecided.key) !== argument) {
    throw new Refusal('wrong_state', say`A newer question has replaced that one. Send your message again.`);
  }
  const { key, person, text, source } = undecided;
  if (person !== actor.person) throw new Refusal('not_allowed', say`That is for ${mention(person)} to choose.`);
  const vocabulary = vocabularyOf(settings());
  if (!vocabulary.harnesses.includes(target)) return answerAsk('answer')(context, { target, argument: text });
  // Under the message's own key, a second press is a replay.
  const request = { ...parseRequest(text, vocabulary), harnesses: [target], source };
  const accepted = await manager.admission.submit({ ...context, key }, request);
  if (accepted.how !== 'replayed') return { accepted };
  return { reply: textView(say`That has been sent already. To send it to ${code(target)} as well, say it again.`) };
}

export function vocabularyOf({ harnesses, modes }: Config): Vocabulary {
  return { harnesses: harnesses.map(({ name }) => name), modes: modeNames(modes) };
}

function digestOf(key: string): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 12);
}
