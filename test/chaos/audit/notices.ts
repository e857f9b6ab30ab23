import { resumes, rowsOn } from '../world/boards.ts';
import type { Evidence, Finding } from './checks.ts';

/** The replies beside the boards: one when a turn ends, and one for each approval. */
export function* notices({ thread, rows }: Evidence): Generator<Finding> {
  const messages = thread.platform.replies(thread.id);
  const count = (pattern: string): number => messages.filter(({ text }) => new RegExp(pattern).test(text)).length;
  const expected = (what: string, seen: number, due: number, mayLack: boolean): Finding[] =>
    seen > due || (seen < due && !mayLack) ? [['closing replies doubled or missing', `${seen} of ${due} ${what}`]] : [];
  // Whoever cancels all of a turn gets no closing reply.
  const cancelled = thread.pressed.includes('cancel');
  // People hear how a resume ended, and not of the task that it resumed.
  const boards = messages.map((message) =>
    rowsOn(message).filter(({ id }) => !rows.some((row) => resumes(row) === id)),
  );

  const shared = boards.filter((board) => board.length > 1).length;
  yield* expected('for several rows', count('^@UALICE Finished in'), shared, cancelled);
  for (const { id } of rows) {
    const isAlone = boards.some((board) => board.length === 1 && board[0]?.id === id);
    yield* expected(`for ${id}`, count(`^@UALICE [✓✗] \\w+ ${id}`), 1, cancelled || !isAlone);
    if (count(`${id} asks to use`) > 1) yield ['boards left wrong', `${id} asks twice`];
  }
  if (messages.some(({ buttons }) => buttons.includes('Allow'))) yield ['boards left wrong', 'an approval is open'];
  if (count('went wrong on the host') > 0) yield ['boards left wrong', 'a reply reports an error on the host'];
}
