import { existsSync, mkdirSync, readlinkSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Note } from '../model/note.ts';
import type { Exit, LaunchSpec } from '../ports/harness.ts';
import type { Access } from '../ports/sandbox.ts';
import type { ChildSpec } from '../process/child.ts';
import { textOf } from '../process/paths.ts';
import { shellWord } from '../util/format.ts';
import { blockedNotes } from './blocked.ts';
import { browserEnvironment, npmEnvironment, toolEnvironment } from './environment.ts';
import { fileRules, homeLinks, isWithinAny, type Site } from './files.ts';
import { harnessHosts, hostsIn, onLoopback, registryHosts } from './hosts.ts';
import type { Keeper } from './keeper.ts';
import { bringIn, bringOut, type Outlet } from './loopback.ts';
import { IS_LINUX } from './programs.ts';
import type { Refusal, Rules } from './wire.ts';

/** These choose what code a program runs, and may lead into the lane. They are set only once the sandbox is closed. */
const LOADS_CODE = /^(PATH|LD_\w+|DYLD_\w+|BASH_ENV|ENV|GCONV_PATH)$/;
/** Below a second level of shells, bash reads ~/.bashrc if its input is a socket, as Node's pipes are. */
const OUTSIDE = { PATH: '/usr/bin:/bin', SHLVL: '1' };
const PROXY_LINES = [
  // The library would also keep private addresses from the proxy, and there is no other way to them.
  'export {NO_PROXY,no_proxy}=localhost,127.0.0.1,::1',
  // Yarn 2 and later read only variables of their own.
  'export YARN_HTTP{,S}_PROXY="$HTTP_PROXY"',
];
const NOT_FOUND = 127;

export interface Surroundings {
  site: Site;
  /** A new folder for this launch. The bot writes there, so no earlier process may have had it. */
  folder: string;
  caches: string;
  /** The addresses of the bot's own servers that the launch has to reach. */
  urls: readonly string[];
}

/** One process with all that it starts, from its rules to what they stopped. */
export class ConfinedLaunch {
  readonly #spec: ChildSpec;
  readonly #site: Site;
  readonly #access: Access;
  readonly #rules: Rules;
  readonly #env: Record<string, string>;
  readonly #temp: string;
  readonly #folder: string;
  readonly #placeholders: string[];
  #outlet: Outlet | undefined;

  constructor(spec: ChildSpec, accessOf: LaunchSpec['access'], { site, folder, caches, urls }: Surroundings) {
    const [temp, kept] = [join(folder, 'tmp'), join(caches, 'harnesses')];
    for (const path of [temp, caches]) mkdirSync(path, { recursive: true, mode: 0o700 });
    const access = accessOf?.({ env: spec.env, home: spec.env.HOME ?? site.home, temp, kept });
    const npmrc = textOf(join(site.home, '.npmrc'));
    this.#spec = spec;
    this.#site = { ...site, writes: [...site.writes, folder, caches] };
    this.#access = access ?? {};
    this.#temp = temp;
    this.#folder = folder;
    const { allowDomains, network } = site.settings;
    const own = access ? harnessHosts(spec.env, access) : [];
    const hosts = [...registryHosts(spec.env, npmrc), ...allowDomains, ...own, ...hostsIn(urls)];
    const { placeholders, ...files } = fileRules(this.#site, this.#access);
    this.#placeholders = placeholders;
    this.#rules = { ...files, hosts: network === 'open' ? undefined : hosts };
    // A cache that the operator has chosen stays, if they have also opened it.
    const tools = Object.entries(toolEnvironment(site.top, temp, caches)).filter(
      ([name]) => !isWithinAny(files.allowWrite, spec.env[name] ?? ''),
    );
    this.#env = {
      ...browserEnvironment(site.home, spec.env),
      ...spec.env,
      ...Object.fromEntries(tools),
      ...npmEnvironment(npmrc, temp),
      ...access?.env,
    };
  }

  /** What to start in the process's place. */
  async wrap(keeper: Keeper): Promise<ChildSpec> {
    const script = [...(await this.#networkLines(keeper)), ...this.#commandLines()].join('\n');
    const { wrapped } = await keeper.ask({ script, rules: this.#rules });
    const harmless = Object.entries(this.#env).filter(([name]) => !LOADS_CODE.test(name));
    const env = { ...Object.fromEntries(harmless), ...OUTSIDE };
    return { ...this.#spec, command: ['/bin/sh', '-c', `exec ${wrapped}`], env };
  }

  /** False if it ended before the command was reached. */
  get hasStarted(): boolean {
    return existsSync(join(this.#folder, 'started'));
  }

  /** A missing program is reported as it is without the sandbox. */
  exitOf(exit: Exit): Exit {
    const isMissing = exit.code === NOT_FOUND && existsSync(join(this.#folder, 'missing'));
    return isMissing ? { startError: 'ENOENT', stderr: '' } : exit;
  }

  notesOn(refusals: readonly Refusal[]): Note[] {
    return blockedNotes(refusals, this.#site, this.#rules, this.#access);
  }

  /** Call it once its processes are gone. */
  dispose(): void {
    this.#outlet?.close();
    for (const path of this.#placeholders) {
      try {
        rmdirSync(path);
      } catch {
        // Without git, the folder is the user's own, and they may have put something in it meanwhile.
      }
    }
  }

  async #networkLines({ programs: { socat } }: Keeper): Promise<string[]> {
    const [{ hosts }, { port }] = [this.#rules, this.#access];
    if (!hosts) return [];
    if (!IS_LINUX || !socat) return PROXY_LINES;
    const lines = [...PROXY_LINES, ...bringIn(socat, onLoopback(hosts))];
    if (port === undefined) return lines;
    this.#outlet = await bringOut(socat, port);
    hosts.push(this.#outlet.host);
    return [...lines, this.#outlet.line];
  }

  #commandLines(): string[] {
    const [program = '', ...args] = this.#spec.command.map(shellWord);
    const late = Object.entries(this.#env).filter(([name]) => LOADS_CODE.test(name));
    const mark = (name: string): string => `: >${shellWord(join(this.#folder, name))}`;
    return [
      ...homeLinks(this.#access).map((link) => `ln -s -- ${shellWord(readlinkSync(link))} ${shellWord(link)}`),
      ...[...late, ['TMPDIR', this.#temp]].map(([name, value]) => `export ${shellWord(`${name}=${value}`)}`),
      mark('started'),
      `type -P -- ${program} >/dev/null || { ${mark('missing')}; exit ${NOT_FOUND}; }`,
      `exec -- ${[program, ...args].join(' ')}`,
    ];
  }
}
