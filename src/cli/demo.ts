import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { createScriptedHarnesses } from '../../adapters/harness/scripted/index.ts';
import { loadConfig, parseConfig } from '../app/config.ts';
import { createLog } from '../app/log.ts';
import type { Welcome } from '../app/platforms.ts';
import { serve } from '../app/serve.ts';
import type { Connection } from '../app/service.ts';
import { Git } from '../git/git.ts';
import { checkGit } from '../git/repository.ts';
import { say } from '../model/text.ts';
import { withoutSecrets } from '../process/environment.ts';
import { systemTool } from '../process/system-tool.ts';
import type { Config, HarnessSettings } from '../settings/config.ts';
import { defaultDataDir, PACKAGE_ROOT } from '../settings/files.ts';
import type { ConfigOption } from './config.ts';
import { installedHarnesses } from './doctor/harnesses.ts';

const MATERIAL = join(PACKAGE_ROOT, 'config', 'demo');
const USUAL_PORT = 4770;

interface DemoOptions extends ConfigOption {
  port?: number;
  open: boolean;
}

/** A config that is named lends its harnesses, its port and its data folder. Its workspaces and chats are left alone. */
export async function demo({ config: file, port, open }: DemoOptions): Promise<number> {
  const own = file === undefined ? undefined : loadConfig(file, process.env);
  const folder = join(own?.dataDir ?? defaultDataDir(process.env), 'demo');
  const sample = join(folder, 'shop');
  if (!existsSync(sample)) await createSample(folder, sample);

  const harnesses = createScriptedHarnesses(MATERIAL);
  const scripted = [...harnesses.keys()].map(
    (name): HarnessSettings => ({ name, type: 'scripted', command: [], args: [], env: {}, fanOut: true }),
  );
  const settings = {
    dataDir: 'data',
    workspaces: { shop: { path: 'shop', verify: 'node --test --test-reporter=dot' } },
  };
  const base = parseConfig(join(folder, 'demo.json'), JSON.stringify(settings), process.env);
  const config: Config = {
    ...base,
    web: { port: await choosePort(port, own?.web?.port ?? USUAL_PORT) },
    harnesses: [...scripted, ...(own ?? base).harnesses],
    defaults: { ...base.defaults, harness: scripted[0]?.name },
    secrets: own?.secrets ?? [],
    mask: (own ?? base).mask,
    language: (own ?? base).language,
  };
  const note = say`This is the demo. Agents named "scripted" play a fixed script and use no model. The rest is real, and Integrate changes the sample repository in ${sample}.`;
  console.log(`The sample repository is ${sample}. Delete ${folder} to start afresh.`);
  return serve({
    config,
    harnesses,
    log: createLog(config, 'warn'),
    welcome: { note, examples: await examplesFor(own ?? base) },
    onReady: async ([page]) => void (open && process.stdout.isTTY && page && (await openInBrowser(page, folder))),
  });
}

/** The real agent's example is offered only if it can run. */
async function examplesFor(config: Config): Promise<Welcome['examples']> {
  const harnesses = config.harnesses.filter(({ name }) => name === 'claude');
  const hasClaude = (await installedHarnesses({ ...config, harnesses })).size > 0;
  const real = { text: 'claude review --scope src', about: say`The real Claude Code. This spends your own tokens` };
  return [
    { text: say`add rate limiting to login`, about: say`One scripted agent. Read its diff, then integrate it` },
    {
      text: ['scripted-quick,scripted-careful,scripted-broken implement ', say`rate limiting for login`],
      about: say`Three scripted agents at once, side by side`,
    },
    ...(hasClaude ? [real] : []),
    { text: 'help', about: say`See what else it can do` },
  ];
}

/** If the usual port is taken, any free one will do. One that was asked for is not replaced in silence. */
async function choosePort(asked: number | undefined, usual: number): Promise<number> {
  const port = asked ?? usual;
  const probe = createServer().listen(port, '127.0.0.1');
  const isFree = await once(probe, 'listening').then(Boolean, () => false);
  await new Promise((resolve) => probe.close(resolve));
  if (isFree) return port;
  if (asked === undefined) return 0;
  throw new Error(`The dashboard cannot listen on port ${port}. Give another --port, or leave it out for a free one.`);
}

/** Builds the sample repository in a temporary folder, so that an interrupted start leaves no half-made sample. */
async function createSample(folder: string, sample: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(join(folder, 'draft-'));
  await cp(join(MATERIAL, 'sample'), draft, { recursive: true });
  const env = withoutSecrets({ PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' }, []);
  await checkGit(env);
  await Git.from(draft, env).porcelain((git) => git.init(['--initial-branch=main']).add(['--all']).commit('Start'));
  await writeFile(join(draft, 'NOTES.md'), 'Uncommitted work of your own. Threadlane leaves it as it is.\n');
  await rename(draft, sample);
}

/** The link holds the token, and other users can read a command line. So the browser is sent to a private file. */
async function openInBrowser({ link }: Connection, folder: string): Promise<void> {
  const file = join(folder, 'open.html');
  await writeFile(file, `<!doctype html><meta http-equiv="refresh" content="0;url=${link?.()}">`, { mode: 0o600 });
  const opener = process.platform === 'darwin' ? 'open' : 'xdg-open';
  systemTool(opener, [file], { stdio: 'ignore', detached: true, cleanup: false, reject: false }).unref();
}
