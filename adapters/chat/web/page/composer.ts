import type { MessageBody } from '../requests.ts';
import { byId } from './dom.ts';

export interface Composer {
  /** Swaps in the draft of that thread. */
  open(thread: string): void;
  suggest(text: string): void;
}

/** The id stays with the text, so that sending again after a lost answer is a replay and not a second task. */
type Draft = Omit<MessageBody, 'thread'>;

/** `deliver` resolves to whether the bot has the message. Until it has, the text stays, even through a reload. */
export function createComposer(deliver: (message: MessageBody) => Promise<boolean>): Composer {
  const form = byId('composer', HTMLFormElement);
  const field = byId('message', HTMLTextAreaElement);
  let thread = '';

  const save = (): void =>
    sessionStorage.setItem(
      keyOf(thread),
      JSON.stringify({ id: crypto.randomUUID(), text: field.value } satisfies Draft),
    );

  async function submit(): Promise<void> {
    if (field.readOnly || field.value.trim() === '') return;
    if (draftOf(thread).text !== field.value) save();
    const message = { ...draftOf(thread), thread };
    field.readOnly = true;
    if (await deliver(message)) {
      sessionStorage.removeItem(keyOf(message.thread));
      if (thread === message.thread) field.value = '';
    }
    field.readOnly = false;
  }

  field.addEventListener('input', save);
  field.addEventListener('keydown', (event) => {
    // Enter also picks a word in an input method. Safari signals that only by key code 229.
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    field.focus();
    void submit();
  });

  return {
    open(next) {
      thread = next;
      field.value = draftOf(thread).text;
      // On a phone the keyboard would cover the thread that was just opened.
      if (!matchMedia('(pointer: coarse)').matches) field.focus();
    },
    suggest(text) {
      field.value = text;
      save();
      field.focus();
    },
  };
}

function draftOf(thread: string): Draft {
  const saved = sessionStorage.getItem(keyOf(thread));
  return saved ? JSON.parse(saved) : { id: '', text: '' };
}

function keyOf(thread: string): string {
  return `draft ${thread}`;
}
