import * as clack from '@clack/prompts';

/** Ctrl-C at a question. */
export class Cancelled extends Error {}

/** The questions of the set-up. Without a person, each is answered with its proposal. */
export interface Dialogue {
  hasPerson: boolean;
  tell(text: string): void;
  warn(text: string): void;
  /** It is not boxed or wrapped, so that a long link can be clicked or copied whole. */
  link(url: string): void;
  end(text: string): void;
  text(message: string, proposal: string, problemOf?: (answer: string) => string | undefined): Promise<string>;
  secret(message: string, problemOf: (answer: string) => string | undefined): Promise<string>;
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
  // A pseudo-terminal may have no size, and nothing would fit in it.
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
    text: async (message, initialValue, problemOf) =>
      (
        (await answered(
          clack.text({ message, initialValue, validate: (typed) => problemOf?.(typed?.trim() ?? '') }),
        )) ?? ''
      ).trim(),
    secret: async (message, problemOf) =>
      (
        await answered(
          clack.password({ message, clearOnError: true, validate: (typed) => problemOf(typed?.trim() ?? '') }),
        )
      ).trim(),
    choose: (message, labels, initialValue) =>
      answered(
        clack.select({
          message,
          initialValue,
          options: Object.entries(labels).map(([value, label]) => ({ value, label })),
        }),
      ),
    confirm: (message, initialValue) => answered(clack.confirm({ message, initialValue })),
  };
}

async function answered<T>(question: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await question;
  if (clack.isCancel(answer)) throw new Cancelled();
  return answer as Exclude<T, symbol>;
}
