import { z } from 'zod';
import { TaskAbort } from '../../../../src/model/failure.ts';
import type { Job } from '../../../../src/ports/harness.ts';

/**
 * In OpenCode the last rule that matches wins, and an agent's rules come after all others. So the permission goes into
 * an agent of our own, which no settings for the default agent, `build`, can change.
 */
export const AGENT = 'threadlane';

const fields = z.record(z.string(), z.unknown());
const OperatorConfig = z.looseObject({
  agent: fields.optional(),
  experimental: fields.optional(),
  instructions: z.array(z.string()).optional(),
  permission: z.union([fields, z.string().transform((action) => ({ '*': action }))]).optional(),
});
type Rules = Record<string, unknown>;
type Scope = Pick<Job, 'permission' | 'tools' | 'isConfined' | 'outputs'>;

/** An `ask` goes to the adapter, which allows the job's files and edits inside the directory by itself. */
const READING: Rules = {
  read: { '*': 'allow', '*.env': 'ask', '*.env.*': 'ask', '*.env.example': 'allow' },
  glob: 'allow',
  grep: 'allow',
  list: 'allow',
  skill: 'allow',
  todowrite: 'allow',
  // OpenCode routes a call of an unavailable tool to `invalid`, which explains the mistake to the model.
  invalid: 'allow',
  external_directory: 'ask',
};

/** Neither a subagent's request for approval nor a question is sent over ACP, and the turn waits for ever. */
const UNSUPPORTED_TOOLS: Rules = { task: 'deny', question: 'deny', plan_enter: 'deny', plan_exit: 'deny' };

/** The value of `OPENCODE_CONFIG_CONTENT`, with the operator's own inside it. */
export function configOf(job: Scope, operators: string, instructions: string[]): string {
  const base = parse(operators);
  const tools = job.tools ? { [`${job.tools.name}_*`]: 'allow' } : {};
  const permission = inOrder(...rulesOf(job, base.permission ?? {}), tools, UNSUPPORTED_TOOLS);
  return JSON.stringify({
    ...base,
    // A language server may build the project, which writes files.
    ...(job.permission === 'readonly' && { lsp: false }),
    // Its snapshots are kept where the sandbox does not let it write.
    ...(job.isConfined && { snapshot: false }),
    instructions: [...(base.instructions ?? []), ...instructions],
    default_agent: AGENT,
    agent: { ...base.agent, [AGENT]: { mode: 'primary', description: 'Works on a task from chat.', permission } },
    // Without this, a denial ends the turn with no answer.
    experimental: { ...base.experimental, continue_loop_on_deny: true },
  });
}

function rulesOf({ permission, isConfined, outputs }: Scope, operators: Rules): Rules[] {
  if (permission === 'danger') return [{ '*': 'allow' }];
  const shell = isConfined ? { bash: 'allow', read: 'allow', external_directory: 'allow' } : {};
  if (permission === 'readonly') return [{ '*': 'deny' }, READING, shell];
  const forPeople = outputs ? { external_directory: { '*': 'ask', [`${outputs}/*`]: 'allow' } } : {};
  // The bot's own config is the one place that may widen `edit`, such as by `npm test`.
  return [{ '*': 'ask', lsp: 'allow' }, READING, isConfined ? { ...shell, edit: 'allow' } : forPeople, operators];
}

/** Merges rules so that a repeated key moves to the end. Spreading would leave it in place, and order decides. */
function inOrder(...layers: Rules[]): Rules {
  const rules = new Map<string, unknown>();
  for (const [name, rule] of layers.flatMap((layer) => Object.entries(layer))) {
    rules.delete(name);
    rules.set(name, rule);
  }
  return Object.fromEntries(rules);
}

function parse(json: string): z.infer<typeof OperatorConfig> {
  try {
    return OperatorConfig.parse(JSON.parse(json));
  } catch {
    // The parser's own message would quote the text, which may hold a key.
    throw new TaskAbort(
      'harness_failed',
      "OPENCODE_CONFIG_CONTENT in the harness's env must be a config in plain JSON",
    );
  }
}
