import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { launch, type Program, sealedEnvironment } from './program.ts';
import { makeRepo, type TestRepo, tempDir } from './repo.ts';
import { type Reply, type Sent, startSlack } from './slack/index.ts';

export const AGENT = fileURLToPath(new URL('agent.mjs', import.meta.url));

export interface AgentRun {
  name: string;
  task: string;
  prompt: string;
  pid: number;
  cwd: string;
  env: Record<string, string>;
  resumed?: string;
  conversation?: string;
  images?: number;
}

export interface Setup {
  /** Laid over the config, section by section. */
  config?: Record<string, unknown>;
  /** More keys for the workspace `shop`. */
  workspace?: object;
  /** More keys for the harnesses `ant`, `bee`, `cat` and `owl`, which run `agent.mjs`, and whole entries for others. */
  harnesses?: Record<string, object>;
  /** The text of each mode file beside the config. */
  modes?: Record<string, string>;
  /** Another copy of the program to run. */
  main?: string;
  /** A command that runs the program, such as `unshare`. */
  prefix?: string[];
  repo?: TestRepo;
  env?: Record<string, string>;
}

/** A config, a repository and a Slack stand-in. UALICE and UBOB are users, and UROOT is an admin. */
export async function prepareBot(setup: Setup = {}) {
  const env = { ...sealedEnvironment(), ...setup.env };
  const control = tempDir();
  const repo = setup.repo ?? (await makeRepo({ 'app.txt': 'one\ntwo\nthree\nfour\nfive\n', '.gitignore': '.env\n' }));
  const slack = await startSlack();
  onTestFinished(() => slack.close());
  const agent = (name: string) => ({
    type: 'command',
    command: [process.execPath, AGENT, name, control],
    fanOut: true,
    ...setup.harnesses?.[name],
  });
  // It speaks as Claude Code does, so it can resume, ask and report a cost.
  const owl = setup.harnesses?.owl && { owl: { ...agent('owl'), type: 'claude' } };
  const config = {
    dataDir: join(control, 'data'),
    slack: { botToken: `\${SLACK_BOT_TOKEN}`, appToken: `\${SLACK_APP_TOKEN}`, apiUrl: slack.apiUrl },
    access: { users: ['UALICE', 'UBOB'], admins: ['UROOT'] },
    workspaces: { shop: { path: repo.path, ...setup.workspace } },
    harnesses: { ...setup.harnesses, ant: agent('ant'), bee: agent('bee'), cat: agent('cat'), ...owl },
    defaults: { harness: 'ant' },
    notifyAfter: '1h',
    ...setup.config,
  };
  const file = join(control, 'threadlane.yaml');
  writeFileSync(file, JSON.stringify(config));
  if (process.env.LAG === 'agents') writeFileSync(join(control, 'lag'), '');
  mkdirSync(join(control, 'modes'));
  for (const [name, text] of Object.entries(setup.modes ?? {})) writeFileSync(join(control, `modes/${name}.md`), text);
  Object.assign(env, { SLACK_BOT_TOKEN: slack.botToken, SLACK_APP_TOKEN: slack.appToken });

  const recorded = <T>(name: string): T[] =>
    existsSync(join(control, name))
      ? readFileSync(join(control, name), 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  const cli = (...args: string[]): Program => launch([...args, '--config', file], env, setup.main, setup.prefix);

  return {
    slack,
    repo,
    env,
    control,
    file,
    config,
    cli,
    ...watching(slack),
    async start(): Promise<Program> {
      const program = cli('start');
      await program.printed(/Threadlane is ready/);
      return program;
    },
    runs: () => recorded<AgentRun>('runs.jsonl'),
    children: () => recorded<number>('children.jsonl'),
    /** Lets agents past `wait <gate>`. */
    open: (gate: string) => writeFileSync(join(control, `gate-${gate}`), ''),
  };
}

export async function startBot(setup: Setup = {}) {
  const bot = await prepareBot(setup);
  onTestFinished(() => expect(bot.slack.violations).toEqual([]));
  return { ...bot, program: await bot.start() };
}

/** The task ids on a board, in the order of its rows. */
export function idsOn({ text }: Pick<Reply, 'text'>): string[] {
  return [...text.matchAll(/^[✓✗▶…] (?:↳ )?\S+ · (\w{5})/gm)].map(([, id]) => id as string);
}

/** Ways to wait for the bot on either platform's stand-in. */
export function watching<Where>(platform: {
  mention(text: string, where?: Where): Promise<Pick<Sent, 'thread'>>;
  replies(thread: string): Omit<Reply, 'blocks'>[];
}) {
  /** Waits for a message of the bot's in the thread that matches, and is not among `old`. The newest wins. */
  async function sees({ thread }: Pick<Sent, 'thread'>, pattern: string | RegExp, old: string[] = []): Promise<Reply> {
    const matches = ({ text }: { text: string }) =>
      typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text);
    let found: unknown;
    await expect
      .poll(() => {
        const replies = platform.replies(thread).filter(({ ts }) => !old.includes(ts));
        found = replies.findLast(matches);
        return found ? 'a match' : `no ${pattern} in:\n${replies.map(({ text }) => text).join('\n-----\n')}`;
      })
      .toBe('a match');
    return found as Reply;
  }

  /** Mentions the bot, and waits for a new message that matches. */
  async function ask(text: string, pattern: string | RegExp, where?: Where & { thread?: string }): Promise<Reply> {
    const old = where?.thread ? platform.replies(where.thread).map(({ ts }) => ts) : [];
    return sees(await platform.mention(text, where), pattern, old);
  }
  return { sees, ask };
}
