import { z } from 'zod';

// A CLI is updated more often than its adapter, so its output is parsed leniently.

/** A field that becomes `undefined` if its form changes, so that the message around it still parses. */
export function ifValid<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> {
  return schema.optional().catch(undefined);
}

/** A list that drops the items that do not parse. A value that is not a list becomes an empty one. */
export function validItems<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(ifValid(item))
    .catch([])
    .transform((items) => items.filter((each) => each !== undefined));
}

export const text = ifValid(z.string());
export const count = z.number().catch(0);
/** A time in seconds since 1970, which becomes milliseconds. */
export const EpochSeconds = z
  .number()
  .positive()
  .max(1e11)
  .transform((seconds) => seconds * 1000);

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
