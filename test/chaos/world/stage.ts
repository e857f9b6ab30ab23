import { closeSync, existsSync, fstatSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { shellWord } from '../../../src/util/format.ts';
import { AGENT, type AgentRun } from '../../support/bot.ts';
import { tempDir } from '../../support/repo.ts';

const STEPS = fileURLToPath(new URL('steps.sh', import.meta.url));

/** One start of a harness, as the harness recorded it. */
export interface Run {
  /** The task that its prompt names. */
  id: string;
  /** The word that opens its request. */
  token: string;
  /** `results` is a coordinator that is prompted again. */
  reason: 'task' | 'fix' | 'results';
  marker: string;
  /** Which version of the config it was started under. */
  edition: number;
}

/** The folder in which harnesses, set-ups, checks and the forge leave their records, and are held or let go. */
export class Stage {
  readonly path = tempDir();
  readonly runs = this.#records('runs.jsonl', runOf);
  /** Each message that a running harness took. */
  readonly steers = this.#records('steers.jsonl', (text: string) => text);
  /** Each worker whose id a coordinator was given. */
  readonly workers = this.#records('workers.jsonl', (worker: { run: string; taskId: string }) => worker);
  /** The branch of each pull request, in the order of their numbers. */
  readonly pulls = this.#records('pulls.jsonl', (branch: string) => branch);

  harness(name: string): string[] {
    return [process.execPath, AGENT, name, this.path];
  }

  step(step: 'setup' | 'verify', workspace: string): string {
    return ['sh', STEPS, step, this.path, workspace].map(shellWord).join(' ');
  }

  /** Lets harnesses past `wait <gate>`. */
  open(gate: string): void {
    writeFileSync(join(this.path, `gate-${gate}`), '');
  }

  close(gate: string): void {
    rmSync(join(this.path, `gate-${gate}`), { force: true });
  }

  /** Stops whatever reaches this point, so that a kill finds it there however fast or slow the machine is. */
  hold(point: string): { isReached(): boolean; release(): void } {
    const [hold, held] = [join(this.path, `hold-${point}`), join(this.path, `held-${point}`)];
    rmSync(held, { force: true });
    writeFileSync(hold, '');
    return { isReached: () => existsSync(held), release: () => rmSync(hold) };
  }

  /** Reads only the lines that are new, since a long run asks thousands of times. */
  #records<Raw, T>(name: string, convert: (raw: Raw) => T): () => readonly T[] {
    const all: T[] = [];
    let offset = 0;
    return () => {
      const file = openSync(join(this.path, name), 'a+');
      const bytes = Buffer.alloc(fstatSync(file).size - offset);
      readSync(file, bytes, 0, bytes.length, offset);
      closeSync(file);
      offset += bytes.lastIndexOf('\n') + 1;
      for (const line of bytes.toString().split('\n').slice(0, -1)) all.push(convert(JSON.parse(line)));
      return all;
    };
  }
}

function runOf({ task, prompt, env }: AgentRun): Run {
  const isAgain = prompt.includes('You have begun this task already');
  return {
    id: /\/outputs\/(\w{5})\b/.exec(prompt)?.[1] ?? '',
    token: task.split(' ')[0] ?? '',
    reason: prompt.includes('Mend the cause') ? 'fix' : isAgain ? 'results' : 'task',
    marker: env.THREADLANE_RUN ?? '',
    edition: Number(env.EDITION),
  };
}
