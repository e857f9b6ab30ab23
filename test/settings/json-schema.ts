import { z } from 'zod';
import type { Registry } from '../../src/ports/definitions.ts';
import { configSchema } from '../../src/settings/schema.ts';
import { type InputSchema, inputSchemas } from '../../src/settings/values.ts';

type Json = z.core.JSONSchema.BaseSchema;

/** The JSON Schema for editors. It accepts whatever only the loader can judge, such as a variable's value. */
export function configJsonSchema(registry: Registry): Json {
  const strict = z.toJSONSchema(configSchema(registry), {
    target: 'draft-7',
    io: 'input',
    override({ zodSchema, jsonSchema }): void {
      const input = inputSchemas.get(zodSchema)?.input as InputSchema | undefined;
      const { description, ...output } = jsonSchema;
      if (input) {
        for (const key of Object.keys(output)) delete jsonSchema[key];
        Object.assign(jsonSchema, input(output));
      }
      const { def } = zodSchema._zod;
      if (def.type === 'default' || def.type === 'prefault') jsonSchema.default = def.defaultValue;
    },
  });
  const root = loosen(strict);
  return {
    title: 'Threadlane config',
    ...root,
    properties: { $schema: { type: 'string' }, ...root.properties },
    definitions: { variable: { type: 'string', pattern: '\\$\\{[A-Za-z_]\\w*\\}' } },
  };
}

function loosen(node: Json): Json {
  if (node.anyOf) return { ...node, anyOf: node.anyOf.map(loosen) };
  // Drop `propertyNames`: its pattern uses Unicode classes, which editors read in different ways.
  const { properties, additionalProperties: entry, propertyNames: _names, format: _format, ...rest } = node;
  if (node.format === 'uri') return { ...rest, pattern: '^https?://' };
  if (node.type !== 'object') return rest;
  const values = Object.entries(properties ?? {}).map(([key, value]) => [
    key,
    loosenProperty(value as Json, !node.required?.includes(key)),
  ]);
  return {
    ...rest,
    ...(properties && { properties: Object.fromEntries(values) }),
    additionalProperties: typeof entry === 'object' ? loosenProperty(entry, true) : entry,
  };
}

/** Any value but a section may be a variable, and a key without a value counts as left out. */
function loosenProperty({ default: fallback, description, ...node }: Json, isOptional: boolean): Json {
  const forms = (one: Json): Json[] => one.anyOf?.flatMap(forms) ?? [one];
  return {
    description,
    default: typeof fallback === 'object' ? undefined : fallback,
    anyOf: [
      ...forms(loosen(node)),
      ...(node.type === 'object' ? [] : [{ $ref: '#/definitions/variable' }]),
      ...(isOptional ? [{ type: 'null' as const }] : []),
    ],
  };
}
