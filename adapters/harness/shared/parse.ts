import { z } from 'zod';

// A CLI is updated more often than its adapter, so what it prints is read as forgivingly as can be.

/** A field whose form may change without costing us the message around it. */
export function ifValid<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> {
  return schema.optional().catch(undefined);
}

/** A list without the items that we do not know. Anything else is an empty list. */
export function validItems<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(ifValid(item))
    .catch([])
    .transform((items) => items.filter((each) => each !== undefined));
}

export const text = ifValid(z.string());
export const count = z.number().catch(0);

/** `undefined` for a line that is not JSON, or not a message that we know. */
export function parseLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  // Most other lines are logs, which this spares the cost of an exception.
  if (!/^\s*\{/.test(line)) return undefined;
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}
