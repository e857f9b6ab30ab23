import { z } from 'zod';
import { ConfigFile } from './schema.ts';
import { type WrittenForm, writtenForms } from './values.ts';

type Json = z.core.JSONSchema.BaseSchema;

/** What an editor shows over a key. `*` stands for a name. */
const HINTS: Record<string, string> = {
  dataDir: 'Where records, worktrees and transcripts are kept.',
  'slack.botToken': 'The token that starts with xoxb-. Keep it in .env, and name its variable here.',
  'slack.appToken': 'The app-level token that starts with xapp-. Keep it in .env, and name its variable here.',
  'feishu.domain': 'feishu, lark or a URL.',
  web: 'The local page. It is on if this is set, or no chat platform is.',
  'access.users': 'Ids of people who may start tasks. List only people you would give a shell.',
  'access.admins': "Ids of people who may also act on others' tasks.",
  workspaces: 'The folders that requests can run in. The first is the default.',
  'workspaces.*.path': "Absolute, from ~/, or relative to this file's folder.",
  'workspaces.*.channels': 'Ids of channels whose threads use this workspace.',
  'workspaces.*.base': 'What tasks start from: checkout, or a ref such as origin/main.',
  'workspaces.*.deliver': 'What Integrate does.',
  'workspaces.*.copy': 'Ignored files that a worktree needs.',
  'workspaces.*.setup': 'A shell command that prepares a worktree, such as npm ci.',
  'workspaces.*.verify': 'A shell command that checks a result, such as npm test.',
  'workspaces.*.trusted': 'Whether to read the modes in its .threadlane/modes.',
  harnesses: 'Coding agents. The built-in ones are found on PATH without an entry.',
  'harnesses.*.command': 'A program, or a list of a program and its arguments.',
  'harnesses.*.fanOut': 'Whether "all" includes it.',
  defaults: 'For a request that names no harness, mode, model or budget.',
  modelAliases: 'Other names for models: one model, or one for each harness.',
  allowDangerous: 'Lets admins run an agent with its permission checks off.',
  language: 'What the bot speaks in chat.',
  notifyAfter: 'Work that takes longer ends with a reply that mentions whoever asked.',
  limits: 'Caps and time-outs. A duration needs its unit, as in 30s, 15m or 7d.',
};

/** The config as it may be written, for editors. What only the loader can judge, such as a variable's value, passes. */
export function configJsonSchema(): Json {
  const strict = z.toJSONSchema(ConfigFile, {
    target: 'draft-7',
    io: 'input',
    override({ zodSchema, jsonSchema }): void {
      const form = writtenForms.get(zodSchema)?.form as WrittenForm | undefined;
      const replacement = form?.({ ...jsonSchema });
      if (replacement) for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      Object.assign(jsonSchema, replacement);
      const { def } = zodSchema._zod;
      if (def.type === 'default' || def.type === 'prefault') jsonSchema.default = def.defaultValue;
    },
  });
  const root = loosened(strict, []);
  return {
    title: 'Threadlane config',
    ...root,
    properties: { $schema: { type: 'string' }, ...root.properties },
    definitions: { variable: { type: 'string', pattern: '\\$\\{[A-Za-z_]\\w*\\}' } },
  };
}

function loosened(node: Json, path: string[]): Json {
  if (node.anyOf) return { ...node, anyOf: node.anyOf.map((one) => loosened(one, path)) };
  // A name's pattern uses Unicode classes, which editors read in different ways.
  const { properties, additionalProperties: entry, propertyNames: _names, format: _format, ...rest } = node;
  if (node.format === 'uri') return { ...rest, pattern: '^https?://' };
  if (node.type !== 'object') return rest;
  const values = Object.entries(properties ?? {}).map(([key, value]) => [
    key,
    valueAt(value as Json, [...path, key], !node.required?.includes(key)),
  ]);
  return {
    ...rest,
    ...(properties && { properties: Object.fromEntries(values) }),
    additionalProperties: typeof entry === 'object' ? valueAt(entry, [...path, '*'], true) : entry,
  };
}

/** Any value but a section may be a variable, and a key without a value counts as left out. */
function valueAt({ default: fallback, ...node }: Json, path: string[], isOptional: boolean): Json {
  const forms = (one: Json): Json[] => one.anyOf?.flatMap(forms) ?? [one];
  return {
    description: HINTS[path.join('.')],
    default: typeof fallback === 'object' ? undefined : fallback,
    anyOf: [
      ...forms(loosened(node, path)),
      ...(node.type === 'object' ? [] : [{ $ref: '#/definitions/variable' }]),
      ...(isOptional ? [{ type: 'null' as const }] : []),
    ],
  };
}
