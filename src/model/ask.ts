import { z } from 'zod';

export const Verdict = z.object({
  how: z.enum(['allowed', 'always', 'all', 'denied', 'answered', 'expired', 'withdrawn']),
  by: z.string().optional(),
  answer: z.string().optional(),
});
export type Verdict = z.infer<typeof Verdict>;

/** An approval or a question that a harness put to a person. Only a task's last one can be open. */
export const Ask = z.object({
  /** The tool that needs approval. A question has none. */
  tool: z.string().optional(),
  /** The command, the paths or the question: whole while it is open. */
  text: z.string(),
  reason: z.string().optional(),
  /** The harness did not say what the call would do, so "Always" cannot be said of it. */
  isOpaque: z.boolean().optional(),
  choices: z.array(z.string()),
  at: z.number(),
  verdict: Verdict.optional(),
});
export type Ask = z.infer<typeof Ask>;

/** Each ask has an id of its own, so that a late click cannot answer the next one. */
export function askId(task: { id: string }, index: number): string {
  return `${task.id}/${index + 1}`;
}
