import { z } from 'zod';

// The schemas of single config values. Each accepts the ways in which people write such a value in YAML.

type Json = z.core.JSONSchema.BaseSchema;

/** zod cannot derive a JSON Schema for the input of `preprocess`, so each such schema derives it from its output's. */
export const inputSchemas = z.registry<{ input: unknown }>();
export type InputSchema = (output: Json) => Json;

function accepting<T extends z.ZodType>(schema: T, input: InputSchema): T {
  inputSchemas.add(schema, { input });
  return schema;
}

/** YAML reads `123` as a number, but an id or an argument is text. */
export const text = accepting(
  z.preprocess(
    (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
    z.string('expected text'),
  ),
  () => ({ anyOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] }),
);

export const word = text.refine((value) => value.trim() !== '', 'expected text, but it is empty');

/** `U1, U2` without brackets is one string to YAML, which would match nobody's id. */
export const id = word.refine((value) => !/[\s,;]/.test(value), 'expected one id, or a list such as [U012AB, U034CD]');

export const flag = accepting(
  z.preprocess(
    (value) => (value === 'true' ? true : value === 'false' ? false : value),
    z.boolean('expected true or false'),
  ),
  () => ({ anyOf: [{ type: 'boolean' }, { type: 'string', pattern: '^(true|false)$' }] }),
);

export function integer(min: number, max: number = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`;
  return number(`expected a whole number, ${range}`, (n) => Number.isInteger(n) && n >= min && n <= max, {
    type: 'integer',
    minimum: min,
    maximum: max,
  });
}

export const usd = number('expected an amount in dollars above 0, such as 2.50', (n) => n > 0, {
  type: 'number',
  exclusiveMinimum: 0,
});

export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const list = z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
  return accepting(list, (array) => (array.items ? { anyOf: [array.items as Json, array] } : array));
}

const MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?)\s*(ms|min|s|m|h|d)\s*/gi;

/** Gives milliseconds. A bare number other than 0 is refused, because its unit would be a guess. */
export function duration(minMs: number): z.ZodType<number> {
  const message = `expected a duration${minMs > 0 ? ' above 0' : ''} with its unit, such as 30s, 15m, 1h or 7d`;
  const parse = (value: unknown): number => {
    if (value === 0 || value === '0') return 0;
    if (typeof value !== 'string' || !value || value.replace(DURATION_PART, '') !== '') return Number.NaN;
    const parts = [...value.matchAll(DURATION_PART)];
    return parts.reduce((sum, [, n, unit = '']) => sum + Number(n) * (MS[unit.toLowerCase()] ?? Number.NaN), 0);
  };
  const pattern = '^(\\d+(\\.\\d+)?\\s*([mM][sS]|[mM][iI][nN]|[smhdSMHD])\\s*)+$';
  return accepting(z.preprocess(parse, z.number(message).min(minMs, message)), () => ({
    anyOf: [{ type: 'string', pattern }, ...(minMs > 0 ? [] : [{ const: 0 }, { const: '0' }])],
  }));
}

const BYTES: Record<string, number> = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };

export const bytes = accepting(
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

/** Accepts digits in a string too, because that is how a number from `${NAME}` arrives. */
function number(message: string, fits: (value: number) => boolean, range: Json): z.ZodType<number> {
  const digits = /^\d*\.?\d+([eE][+-]?\d+)?$/;
  const schema = z.preprocess(
    (value) => (typeof value === 'string' && digits.test(value) ? Number(value) : value),
    z.number(message).refine(fits, message),
  );
  return accepting(schema, () => ({ anyOf: [range, { type: 'string', pattern: digits.source }] }));
}
