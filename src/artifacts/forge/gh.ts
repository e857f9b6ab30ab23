import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { readToEnd } from '../../process/read.ts';
import type { NewTree } from '../../process/tree.ts';
import { oneLine } from '../../util/strings.ts';

const OUTPUT_CHARS = 5_000_000;
const NOT_LOGGED_IN = 4;

/** gh said no. `why` tells the reasons apart that no second attempt would mend. */
export class GhError extends Error {
  readonly why: 'missing' | 'other_forge' | 'logged_out' | undefined;

  constructor(message: string, why?: GhError['why']) {
    super(message);
    this.why = why;
  }
}

/** Runs the GitHub CLI in a checkout, with the operator's login. */
export class Gh {
  readonly #newTree: NewTree;
  readonly #directory: string;
  readonly #signal: AbortSignal;

  constructor(newTree: NewTree, directory: string, signal: AbortSignal) {
    this.#newTree = newTree;
    this.#directory = directory;
    this.#signal = signal;
  }

  async eachLine(args: readonly string[], onLine: (line: string) => void, input = ''): Promise<void> {
    this.#signal.throwIfAborted();
    const processes = this.#newTree({ purpose: 'delivery', marker: randomUUID(), directory: this.#directory });
    const env = { GIT_TERMINAL_PROMPT: '0', GH_PROMPT_DISABLED: '1' };
    const child = processes.launch({ command: ['gh', ...args], env });
    if (input) child.write(input);
    const { code, startError, stderr } = await readToEnd(child, this.#signal, onLine).catch(async (error) => {
      await processes.stop();
      throw error;
    });
    if (startError) throw new GhError('reading a pull request needs the GitHub CLI, gh, on the host', 'missing');
    if (code === 0) return;
    const isOtherForge = stderr.includes('none of the git remotes');
    const why = isOtherForge ? 'other_forge' : code === NOT_LOGGED_IN ? 'logged_out' : undefined;
    throw new GhError(`gh ${args[0]} failed: ${oneLine(stderr, 600)}`, why);
  }

  async text(args: readonly string[], input?: string): Promise<string> {
    let output = '';
    const keep = (line: string): void => {
      if (output.length < OUTPUT_CHARS) output += `${line}\n`;
    };
    await this.eachLine(args, keep, input);
    return output;
  }

  async json<T>(args: readonly string[], shape: z.ZodType<T>): Promise<T> {
    const output = await this.text(args);
    try {
      return shape.parse(JSON.parse(output));
    } catch {
      throw new GhError(`gh ${args[0]} gave an answer that cannot be read: ${oneLine(output, 200)}`);
    }
  }

  /** These fields of a pull request that is given by its number or link. */
  pullRequest<T>(which: string, fields: z.ZodType<T> & { shape: object }): Promise<T> {
    return this.json(['pr', 'view', `--json=${Object.keys(fields.shape)}`, '--', which], fields);
  }
}
