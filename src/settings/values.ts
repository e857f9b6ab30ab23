import { z } from 'zod';

/** The kinds of value that settings are made of, each forgiving of how people write it. */

type Json = z.core.JSONSchema.BaseSchema;

/** A JSON Schema cannot see into a preprocessor. So each kind says how it is written, given the schema of its result. */
export const writtenForms = z.registry<{ form: unknown }>();
export type WrittenForm = (result: Json) => Json;

function written<T extends z.ZodType>(schema: T, form: WrittenForm): T {
  writtenForms.add(schema, { form });
  return schema;
}

/** YAML reads `123` as a number, but an id or an argument is text. */
export const text = written(
  z.preprocess(
    (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
    z.string('expected text'),
  ),
  () => ({ anyOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] }),
);

export const word = text.refine((value) => value.trim() !== '', 'expected text, but it is empty');

/** `U1, U2` without brackets is one text to YAML, and would match nobody. */
export const id = word.refine((value) => !/[\s,;]/.test(value), 'expected one id, or a list such as [U012AB, U034CD]');

export const flag = written(
  z.preprocess(
    (value) => (value === 'true' ? true : value === 'false' ? false : value),
    z.boolean('expected true or false'),
  ),
  () => ({ anyOf: [{ type: 'boolean' }, { type: 'string', pattern: '^(true|false)$' }] }),
);

export function whole(least: number, most: number = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
  return number(`expected a whole number, ${range}`, (n) => Number.isInteger(n) && n >= least && n <= most, {
    type: 'integer',
    minimum: least,
    maximum: most,
  });
}

export const usd = number('expected an amount in dollars above 0, such as 2.50', (n) => n > 0, {
  type: 'number',
  exclusiveMinimum: 0,
});

export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const list = z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
  return written(list, (array) => (array.items ? { anyOf: [array.items as Json, array] } : array));
}

const MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?)\s*(ms|min|s|m|h|d)\s*/gi;

/** In milliseconds. A bare number is refused, since nobody could tell its unit. */
export function duration(leastMs: number): z.ZodType<number> {
  const message = `expected a duration${leastMs > 0 ? ' above 0' : ''} with its unit, such as 30s, 15m, 1h or 7d`;
  const parse = (value: unknown): number => {
    if (value === 0 || value === '0') return 0;
    if (typeof value !== 'string' || !value || value.replace(DURATION_PART, '') !== '') return Number.NaN;
    const parts = [...value.matchAll(DURATION_PART)];
    return parts.reduce((sum, [, n, unit = '']) => sum + Number(n) * (MS[unit.toLowerCase()] ?? Number.NaN), 0);
  };
  const pattern = '^(\\d+(\\.\\d+)?\\s*([mM][sS]|[mM][iI][nN]|[smhdSMHD])\\s*)+$';
  return written(z.preprocess(parse, z.number(message).min(leastMs, message)), () => ({
    anyOf: [{ type: 'string', pattern }, ...(leastMs > 0 ? [] : [{ const: 0 }, { const: '0' }])],
  }));
}

const BYTES: Record<string, number> = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };

export const bytes = written(
  z.preprocess((value) => {
    const [, n, unit] = /^(\d+(?:\.\d+)?)\s*([a-z]*)$/i.exec(String(value)) ?? [];
    return Number(n) * (BYTES[unit?.toLowerCase() || 'b'] ?? Number.NaN);
  }, z.number('expected a size, such as 50MB')),
  () => ({
    anyOf: [
      { type: 'string', pattern: '^\\d+(\\.\\d+)?\\s*(([kmgKMG][iI]?)?[bB])?$' },
      { type: 'number', minimum: 0 },
    ],
  }),
);

/** A number from `${NAME}` arrives as text. */
function number(message: string, fits: (value: number) => boolean, range: Json): z.ZodType<number> {
  const digits = /^\d*\.?\d+([eE][+-]?\d+)?$/;
  const schema = z.preprocess(
    (value) => (typeof value === 'string' && digits.test(value) ? Number(value) : value),
    z.number(message).refine(fits, message),
  );
  return written(schema, () => ({ anyOf: [range, { type: 'string', pattern: digits.source }] }));
}
