import type { Problem } from '../model/task.ts';
import { messageOf } from '../model/text.ts';

/** Ends a run for a known reason, whether thrown or given to an abort. */
export class Halt extends Error {
  readonly problem: Problem;

  constructor(code: Problem['code'], detail?: string) {
    super(detail ?? code);
    this.problem = { code, detail };
  }
}

export function problemOf(error: unknown, otherwise: Problem['code']): Problem {
  return error instanceof Halt ? error.problem : { code: otherwise, detail: messageOf(error) };
}
