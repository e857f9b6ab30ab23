import { z } from 'zod';
import { Route } from '../model/artifact.ts';
import { bytes, duration, flag, id, listOf, text, usd, whole, word } from './values.ts';

/** Harnesses that are looked for on PATH without an entry, each under the name of its command. */
export const BUILT_IN = ['claude', 'codex', 'opencode', 'gemini', 'amp'] as const;

export const NPM_PACKAGES: Record<(typeof BUILT_IN)[number], string> = {
  claude: '@anthropic-ai/claude-code',
  codex: '@openai/codex',
  opencode: 'opencode-ai',
  gemini: '@google/gemini-cli',
  amp: '@ampcode/cli',
};

const HARNESS_TYPES = [...BUILT_IN, 'acp', 'command'] as const;
export type HarnessType = (typeof HARNESS_TYPES)[number];

/** A name is typed in chat, so it is one word. */
export const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u;

function named<T>(entry: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.record(z.string().regex(NAME), entry).default({});
}

function token(prefix: string): z.ZodType<string> {
  const message = `expected a token that starts with ${prefix}`;
  return z.string(message).trim().startsWith(prefix, message);
}

const Workspace = z.strictObject({
  path: word,
  channels: listOf(id).default([]),
  base: word.default('checkout'),
  deliver: Route.default('apply'),
  copy: listOf(word).default([]),
  setup: word.optional(),
  verify: word.optional(),
  trusted: flag.default(false),
});
export type Workspace = z.infer<typeof Workspace>;

const COMMAND = 'expected a program, or a list of a program and its arguments such as [node, tool.js]';

/** No shell splits it, so `node tool.js` in one piece would be looked for as one file. */
const Command = z
  .unknown()
  .refine((value) => typeof value !== 'string' || !/\s/.test(value), COMMAND)
  .pipe(listOf(text).refine((command) => Boolean(command[0]), COMMAND));

const Harness = z.strictObject({
  type: z.enum(HARNESS_TYPES).optional(),
  command: Command.optional(),
  args: listOf(text).default([]),
  env: z.record(z.string(), text).default({}),
  model: word.optional(),
  effort: word.optional(),
  maxConcurrent: whole(1).optional(),
  enabled: flag.default(true),
  fanOut: flag.optional(),
});
export type HarnessEntry = z.infer<typeof Harness>;

const Limits = z.strictObject({
  concurrent: whole(1).default(4),
  coordinators: whole(1).default(4),
  tasksPerTurn: whole(1, 40).default(12),
  queueTimeout: duration(1).prefault('60m'),
  idleTimeout: duration(1).prefault('15m'),
  toolIdleTimeout: duration(1).prefault('45m'),
  approvalTimeout: duration(1).prefault('30m'),
  setupTimeout: duration(1).prefault('15m'),
  verifyTimeout: duration(1).prefault('15m'),
  requestsPerMinute: whole(1).default(300),
  objectiveChars: whole(1).default(24_000),
  attachmentBytes: bytes.prefault('50MB'),
  dailyBudgetUsd: usd.optional(),
  maxTranscripts: whole(0).default(100),
  keepDiscarded: duration(0).prefault('7d'),
});
export type Limits = z.infer<typeof Limits>;

const APP_ID = 'expected cli_ and 16 hexadecimal digits';

export const ConfigFile = z.strictObject({
  dataDir: word.optional(),
  slack: z
    .strictObject({
      botToken: token('xoxb-'),
      appToken: token('xapp-'),
      apiUrl: z.url({ protocol: /^https?$/, error: 'expected an http(s) URL' }).default('https://slack.com/api/'),
    })
    .optional(),
  feishu: z
    .strictObject({
      appId: z
        .string(APP_ID)
        .trim()
        .regex(/^cli_[0-9a-f]{16}$/i, APP_ID),
      appSecret: word,
      domain: z
        .union([z.enum(['feishu', 'lark']), z.url({ protocol: /^https?$/ })], 'expected feishu, lark or an http(s) URL')
        .default('feishu'),
    })
    .optional(),
  relay: z
    .strictObject({
      url: z.url({ protocol: /^rediss?$/, error: 'expected a redis:// or rediss:// URL' }),
      host: word
        .refine((name) => NAME.test(name), 'expected a name of letters, digits, dots, dashes and underscores')
        .optional(),
    })
    .optional(),
  web: z.strictObject({ port: whole(0, 65_535).default(4770) }).optional(),
  access: z.strictObject({ users: listOf(id).default([]), admins: listOf(id).default([]) }).prefault({}),
  workspaces: named(Workspace),
  harnesses: named(Harness),
  defaults: z
    .strictObject({
      harness: word.optional(),
      mode: word.default('general'),
      model: word.optional(),
      maxBudgetUsd: usd.optional(),
    })
    .prefault({}),
  modelAliases: z
    .record(z.string(), z.union([word, z.record(z.string(), word)], 'expected a model, or a model for each harness'))
    .default({}),
  allowDangerous: flag.default(false),
  language: z.enum(['en', 'zh']).default('en'),
  notifyAfter: duration(0).prefault('30s'),
  limits: Limits.prefault({}),
});
export type ConfigFile = z.infer<typeof ConfigFile>;
