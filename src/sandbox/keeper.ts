import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Child } from '../ports/harness.ts';
import { startChild } from '../process/child.ts';
import { cleanEnvironment, type HostEnvironment } from '../process/environment.ts';
import { PACKAGE_ROOT } from '../settings/files.ts';
import { findPrograms, SandboxFailure } from './programs.ts';
import type { Answer, Order, Programs } from './wire.ts';

/** The bot's end of a process of `keeper-main.ts`, which wraps commands and is their way to the network. */
export class Keeper {
  readonly programs: Programs;
  readonly #folder: string;
  readonly #child: Child;
  readonly #answers: AsyncIterator<string>;
  readonly #inTurn = pLimit(1);

  constructor(hostEnv: HostEnvironment, secrets: readonly string[]) {
    this.programs = findPrograms(hostEnv);
    // Not in `dataDir`, since the sandbox has to see the sockets that are made here, and their paths have to be short.
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'threadlane-')));
    this.#folder = folder;
    this.#child = startChild({
      command: [process.execPath, join(PACKAGE_ROOT, 'dist/keeper-main.js'), JSON.stringify(this.programs)],
      directory: folder,
      env: { ...cleanEnvironment(hostEnv, { secrets }), HOME: folder, TMPDIR: folder },
      mergeStderr: false,
      onStart: () => {},
    });
    this.#answers = this.#child.lines[Symbol.asyncIterator]();
  }

  ask(order: Order): Promise<Answer> {
    return this.#inTurn(async () => {
      this.#child.write(`${JSON.stringify(order)}\n`);
      const { done, value } = await this.#answers.next();
      if (done) {
        const { startError, stderr } = await this.#child.exit;
        throw new SandboxFailure(startError ?? (stderr.trim() || 'its keeper process was ended'));
      }
      const answer: Answer = JSON.parse(value);
      if (answer.error !== undefined) throw new SandboxFailure(answer.error);
      return answer;
    });
  }

  async close(): Promise<void> {
    this.#child.endInput();
    await this.#child.exit;
    await rm(this.#folder, { recursive: true, force: true });
  }
}
