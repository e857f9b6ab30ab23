import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { createScriptedHarnesses } from '../../adapters/harness/scripted/index.ts';
import { loadConfig, parseConfig } from '../app/config.ts';
import { createLog } from '../app/log.ts';
import type { Welcome } from '../app/platforms.ts';
import { serve } from '../app/serve.ts';
import type { Connection } from '../app/service.ts';
import { Git } from '../git/git.ts';
import { checkGit } from '../git/repository.ts';
import { withoutSecrets } from '../process/environment.ts';
import type { Config, HarnessSettings } from '../settings/config.ts';
import { defaultDataDir, PACKAGE_ROOT } from '../settings/files.ts';
import type { ConfigOption } from './config.ts';

const MATERIAL = join(PACKAGE_ROOT, 'config', 'demo');

const EXAMPLES: Welcome['examples'] = [
  { text: 'add rate limiting to login', about: 'One scripted agent. Read its diff, then integrate it' },
  {
    text: 'scripted-quick,scripted-careful,scripted-broken implement rate limiting for login',
    about: 'Three scripted agents at once, side by side',
  },
  { text: 'claude review --scope src', about: 'The real Claude Code, if you have it. This spends your own tokens' },
  { text: 'help', about: 'See what else you can say' },
];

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
    (name): HarnessSettings => ({ name, type: 'command', command: [], args: [], env: {}, fanOut: true }),
  );
  const settings = {
    dataDir: 'data',
    workspaces: { shop: { path: 'shop', verify: 'node --test --test-reporter=dot' } },
  };
  const base = parseConfig(join(folder, 'demo.json'), JSON.stringify(settings), process.env);
  const config: Config = {
    ...base,
    web: { port: port ?? own?.web?.port ?? 4770 },
    harnesses: [...scripted, ...(own ?? base).harnesses],
    defaults: { ...base.defaults, harness: scripted[0]?.name },
    secrets: own?.secrets ?? [],
    mask: (own ?? base).mask,
    language: (own ?? base).language,
  };
  const note = `This is the demo. Agents named "scripted" play a fixed script and use no model. The rest is real, and Integrate changes the sample repository in ${sample}.`;
  console.log(`The sample repository is ${sample}. Delete ${folder} to start afresh.`);
  return serve({
    config,
    harnesses,
    log: createLog(config, 'warn'),
    welcome: { note, examples: EXAMPLES },
    onReady: async ([page]) => void (open && process.stdout.isTTY && page && (await openInBrowser(page, folder))),
  });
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
  execa(opener, [file], { stdio: 'ignore', detached: true, cleanup: false, reject: false }).unref();
}
