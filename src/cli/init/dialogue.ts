import * as clack from '@clack/prompts';

/** Thrown when the person presses Ctrl-C at a question. */
export class Cancelled extends Error {}

/** Returns what is wrong with an answer, if anything. */
type Validate = (answer: string) => string | undefined;

/** How `init` prints and prompts. With `--yes` there is no person, and each prompt returns its proposal. */
export interface Dialogue {
  hasPerson: boolean;
  tell(text: string): void;
  warn(text: string): void;
  /** Prints a link without a box or line breaks, so that it can be clicked or copied whole. */
  link(url: string): void;
  end(text: string): void;
  text(message: string, proposal: string, validate?: Validate): Promise<string>;
  secret(message: string, validate: Validate): Promise<string>;
  choose(message: string, labels: Record<string, string>, proposal: string): Promise<string>;
  confirm(message: string, proposal: boolean): Promise<boolean>;
}

export const unattended: Dialogue = {
  hasPerson: false,
  tell: console.log,
  warn: console.error,
  link: console.log,
  end: console.log,
  text: async (_message, proposal) => proposal,
  secret: async () => '',
  choose: async (_message, _labels, proposal) => proposal,
  confirm: async (_message, proposal) => proposal,
};

export function atTerminal(): Dialogue {
  // A pseudo-terminal may report a size of 0, in which clack could draw nothing.
  Object.assign(process.stdout, { rows: process.stdout.rows || 24, columns: process.stdout.columns || 80 });
  clack.intro('Threadlane set-up');
  return {
    hasPerson: true,
    tell: (text) => clack.log.info(text),
    warn: (text) => clack.log.warn(text),
    link: (url) => console.log(`\n${url}\n`),
    end: (text) => {
      clack.log.success(text);
      clack.outro();
    },
    text: (message, initialValue, validate) => askText(clack.text, { message, initialValue }, validate),
    secret: (message, validate) => askText(clack.password, { message, clearOnError: true }, validate),
    choose: (message, labels, initialValue) => {
      const options = Object.entries(labels).map(([value, label]) => ({ value, label }));
      return unlessCancelled(clack.select({ message, initialValue, options }));
    },
    confirm: (message, initialValue) => unlessCancelled(clack.confirm({ message, initialValue })),
  };
}

/** Trims the answer before it is validated or returned, because a pasted token often ends in a space. */
async function askText<T>(prompt: (options: T) => Promise<unknown>, options: T, validate?: Validate): Promise<string> {
  const trim = (typed: unknown): string => String(typed ?? '').trim();
  return trim(await unlessCancelled(prompt({ ...options, validate: (typed: unknown) => validate?.(trim(typed)) })));
}

async function unlessCancelled<T>(question: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await question;
  if (clack.isCancel(answer)) throw new Cancelled();
  return answer as Exclude<T, symbol>;
}
