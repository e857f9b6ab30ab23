import { byId } from './dom.ts';

export interface Composer {
  /** Swaps in the draft for that place. */
  open(place: string): void;
  suggest(example: string, examples: readonly string[]): void;
  /** What goes with the text has changed, so sending it now is no replay. */
  renew(): void;
}

/** The id stays with the text, so that sending again after a lost answer is a replay and not a second task. */
export interface Draft {
  id: string;
  text: string;
}

/** `unsent` covers a lost answer, after which the bot may have the message all the same. */
export type Delivery = 'taken' | 'refused' | 'unsent';

/** Until the bot has taken a message, its text stays, even through a reload. */
export function createComposer(deliver: (draft: Draft) => Promise<Delivery>): Composer {
  const form = byId('composer', HTMLFormElement);
  const field = byId('message', HTMLTextAreaElement);
  let place = '';

  const save = (): void => saveDraft(place, field.value);

  async function submit(): Promise<void> {
    if (field.readOnly) return;
    if (draftOf(place)?.text !== field.value) save();
    const [sentFrom, draft] = [place, draftOf(place)];
    if (!draft) return;
    field.readOnly = true;
    const delivery = await deliver(draft);
    if (delivery === 'refused') saveDraft(sentFrom, draft.text);
    if (delivery === 'taken') {
      sessionStorage.removeItem(keyOf(sentFrom));
      if (place === sentFrom) field.value = '';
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
    renew: save,
    open(next) {
      place = next;
      field.value = draftOf(place)?.text ?? '';
    },
    suggest(example, examples) {
      // An example takes the place of another, but never of the person's own words.
      const own = field.value
        .split('\n')
        .filter((line) => !examples.includes(line))
        .join('\n')
        .trim();
      field.value = own ? `${own}\n${example}` : example;
      save();
      field.focus();
    },
  };
}

function saveDraft(place: string, text: string): void {
  sessionStorage.setItem(keyOf(place), JSON.stringify({ id: crypto.randomUUID(), text } satisfies Draft));
}

function draftOf(place: string): Draft | undefined {
  const saved = sessionStorage.getItem(keyOf(place));
  return saved ? JSON.parse(saved) : undefined;
}

function keyOf(place: string): string {
  return `draft ${place}`;
}
