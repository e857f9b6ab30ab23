import { z } from 'zod';
import { Route } from '../model/artifact.ts';
import type { Registry } from '../ports/definitions.ts';
import { cron, timezone } from './cron.ts';
import { bytes, duration, flag, id, integer, listOf, text, usd, word } from './values.ts';

/** A name is typed in chat, so it is one word. */
export const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u;

function named<T>(entry: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.record(z.string().regex(NAME), entry).default({});
}

const SandboxRules = z.strictObject({
  allowDomains: listOf(word).default([]).describe('Hosts that commands may reach, besides the package registries.'),
  allowWrite: listOf(word).default([]).describe('Folders that commands may write, besides their own.'),
  denyRead: listOf(word).default([]).describe('Files and folders to hide, besides the usual credentials.'),
  network: z.literal('open').optional().describe('Lifts the limits on the network, as for a local database.'),
});
export type SandboxRules = z.infer<typeof SandboxRules>;

const Sandbox = z.union([flag, SandboxRules], 'expected true, false, or keys such as allowDomains');

const Workspace = z.strictObject({
  path: word.describe("Absolute, from ~/, or relative to this file's folder."),
  channels: listOf(id).default([]).describe('Ids of channels whose threads use this workspace.'),
  base: word.default('checkout').describe('What tasks start from: checkout, or a ref such as origin/main.'),
  deliver: listOf(Route)
    .refine((routes) => routes.length > 0, 'expected at least one of apply, branch, pr')
    .default(['apply'])
    .describe('Where changes go. Each has a button, and the first is what a typed "integrate" does.'),
  env: z.record(z.string(), text).default({}).describe('Variables for setup, verify and the harness.'),
  sandbox: Sandbox.optional().describe('Takes the place of the top-level sandbox.'),
  fixAttempts: integer(0, 10).default(0).describe('How often a failed check goes back to the agent by itself.'),
  copy: listOf(word).default([]).describe('Ignored files that a worktree needs.'),
  setup: word.optional().describe('A shell command that prepares a worktree, such as npm ci.'),
  verify: word.optional().describe('A shell command that checks a result, such as npm test.'),
  trusted: flag.default(false).describe('Whether to read the modes in its .threadlane/modes.'),
});
export type Workspace = z.infer<typeof Workspace>;

const COMMAND = 'expected a program, or a list of a program and its arguments such as [node, tool.js]';

/** No shell splits a command, so the string `node tool.js` is refused: it would be taken for one file name. */
const Command = z
  .unknown()
  .refine((value) => typeof value !== 'string' || !/\s/.test(value), COMMAND)
  .pipe(listOf(text).refine((command) => Boolean(command[0]), COMMAND));

const Harness = z.strictObject({
  type: z.string().optional(),
  command: Command.optional().describe('A program, or a list of a program and its arguments.'),
  args: listOf(text).default([]),
  env: z.record(z.string(), text).default({}),
  model: word.optional(),
  effort: word.optional(),
  maxConcurrent: integer(1).optional(),
  enabled: flag.default(true),
  fanOut: flag.optional().describe('Whether "all" includes it.'),
});
export type HarnessEntry = z.infer<typeof Harness>;

const Limits = z.strictObject({
  concurrent: integer(1).default(4),
  coordinators: integer(1).default(4),
  tasksPerTurn: integer(1, 40).default(12),
  queueTimeout: duration(1).prefault('60m'),
  idleTimeout: duration(1).prefault('15m'),
  toolIdleTimeout: duration(1).prefault('45m'),
  approvalTimeout: duration(1).prefault('30m'),
  setupTimeout: duration(1).prefault('15m'),
  verifyTimeout: duration(1).prefault('15m'),
  requestsPerMinute: integer(1).default(300),
  objectiveChars: integer(1).default(24_000),
  attachmentBytes: bytes.prefault('50MB'),
  dailyBudgetUsd: usd.optional(),
  maxTranscripts: integer(0).default(100),
  keepDiscarded: duration(0).prefault('7d'),
  // Without its turn a request would run again if it were edited, and the intake takes up edits for a week.
  keepHistory: duration(1)
    .refine((ms) => ms >= 7 * 86_400_000, 'expected 7d or more')
    .optional(),
});
export type Limits = z.infer<typeof Limits>;

const Schedule = z.strictObject({
  cron: cron.describe('Minute, hour, day, month and weekday.'),
  timezone: timezone.optional().describe("By default, the host's."),
  channel: id.describe('Where each firing opens its thread.'),
  as: id.describe('The person whose request it counts as.'),
  request: word,
});
export type Schedule = z.infer<typeof Schedule>;

const Trigger = z.strictObject({
  channel: id,
  app: id.describe('The app whose messages start it.'),
  match: word.optional().describe('Text that the message must contain, in any letter case.'),
  as: id.describe('The person whose request it counts as.'),
  request: word,
  perHour: integer(1).default(6),
});
export type Trigger = z.infer<typeof Trigger>;

/** The keys that do not depend on the registry. An editor shows each `describe` text over its key. */
const Core = z.strictObject({
  dataDir: word.optional().describe('Where records, worktrees and transcripts are kept.'),
  relay: z
    .strictObject({
      url: z.url({ protocol: /^rediss?$/, error: 'expected a redis:// or rediss:// URL' }),
      host: word
        .refine((name) => NAME.test(name), 'expected a name of letters, digits, dots, dashes and underscores')
        .optional(),
    })
    .optional(),
  web: z
    .strictObject({ port: integer(0, 65_535).default(4770) })
    .optional()
    .describe('The dashboard. It is on if this is set, or no chat platform is.'),
  access: z
    .strictObject({
      users: listOf(id)
        .default([])
        .describe('Ids of people who may start tasks. List only people you would give a shell.'),
      admins: listOf(id).default([]).describe("Ids of people who may also act on others' tasks."),
    })
    .prefault({}),
  workspaces: named(Workspace).describe('The folders that requests can run in. The first is the default.'),
  harnesses: named(Harness),
  defaults: z
    .strictObject({
      harness: word.optional(),
      mode: word.default('general'),
      model: word.optional(),
      maxBudgetUsd: usd.optional(),
      fallback: listOf(word).default([]).describe('The harnesses that go on, in order, when one is out of quota.'),
    })
    .prefault({})
    .describe('For a request that names no harness, mode, model or budget.'),
  modelAliases: z
    .record(z.string(), z.union([word, z.record(z.string(), word)], 'expected a model, or a model for each harness'))
    .default({})
    .describe('Other names for models: one model, or one for each harness.'),
  allowDangerous: flag.default(false).describe('Lets admins run an agent with its permission checks off.'),
  sandbox: Sandbox.default(false).describe('Confines what tasks run, so that commands need no approval.'),
  resumeAfterRestart: flag.default(false).describe('Whether a task that a restart interrupted goes on by itself.'),
  directChat: z
    .enum(['threads', 'continuous'])
    .default('threads')
    .describe('Whether each direct message starts a thread, or a direct chat is one thread until "new".'),
  schedules: named(Schedule).describe('Requests that are made at set times.'),
  triggers: named(Trigger).describe("Requests that an app's message starts."),
  language: z.enum(['en', 'zh']).default('en').describe('What the bot speaks in chat.'),
  notifyAfter: duration(0)
    .prefault('30s')
    .describe('Work that takes longer ends with a reply that mentions whoever asked.'),
  limits: Limits.prefault({}).describe('Caps and time-outs. A duration needs its unit, as in 30s, 15m or 7d.'),
});
export type ConfigFile = z.infer<typeof Core>;

/** The schema of a whole config file: a section for each of the registry's platforms, and its types of harness. */
export function configSchema({ platforms, harnesses }: Registry): z.ZodType<ConfigFile> {
  const { dataDir, ...rest } = Core.shape;
  const type = z.enum(harnesses.map((definition) => definition.type)).optional();
  return z.strictObject({
    dataDir,
    ...Object.fromEntries(platforms.map(({ name, schema }) => [name, schema({ z, word }).optional()])),
    ...rest,
    harnesses: named(Harness.extend({ type })).describe(
      'Coding agents. The built-in ones are found on PATH without an entry.',
    ),
  });
}
