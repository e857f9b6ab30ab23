import { writeFileSync } from 'node:fs';
import { connectSocket } from '../../../src/operator/socket/client.ts';
import type { Reloaded } from '../../../src/ports/operator.ts';
import { isLive, rowsIn } from '../world/boards.ts';
import type { Checkout } from '../world/checkout.ts';
import type { World } from '../world/world.ts';
import type { People, Thread } from './people.ts';
import type { Requests } from './requests.ts';
import type { Tally } from './tally.ts';
import type { Timetable } from './timetable.ts';

export const FIX_ATTEMPTS = 2;

interface Deps {
  world: World;
  requests: Requests;
  people: People;
  timetable: Timetable;
  tally: Tally;
}

/** Whoever runs the bot, and keeps changing its config. Each version has a number, which every harness records. */
export class Operator {
  /** Each reload that took a wrong config, or refused a right one. */
  readonly wrongAnswers: string[] = [];
  resumeAfterRestart = true;
  readonly #deps: Deps;
  /** The workspaces that were added, each with the one thread that uses it. */
  readonly #added = new Map<Checkout, Thread | undefined>();
  #edition = 0;

  constructor(deps: Deps) {
    this.#deps = deps;
    this.write();
  }

  /** Returns the names of the schedules that it wrote. */
  write(more: object = {}): string[] {
    const { world, timetable } = this.#deps;
    const { bot, stage, shop, site, vault } = world;
    const env = { EDITION: String(++this.#edition) };
    const workspace = ({ name, repo: { path } }: Checkout, own: object = {}): [string, object] => {
      const steps = { setup: stage.step('setup', name), verify: stage.step('verify', name) };
      return [name, { path, ...steps, env, fixAttempts: FIX_ATTEMPTS, ...own }];
    };
    for (const [checkout, thread] of this.#added) {
      const rows = thread ? rowsIn(thread) : [];
      if (rows.length > 0 && !rows.some(isLive)) this.#added.delete(checkout);
    }
    const workspaces = Object.fromEntries([
      workspace(shop),
      workspace(site, { deliver: ['pr', 'branch'] }),
      ...(world.noSandbox ? [] : [workspace(vault, { sandbox: { allowWrite: [stage.path] } })]),
      ...[...this.#added.keys()].map((checkout) => workspace(checkout)),
    ]);
    const schedules = timetable.section();
    const limits = { concurrent: 6, requestsPerMinute: 10_000 };
    const sections = { workspaces, schedules, limits, notifyAfter: 0, resumeAfterRestart: this.resumeAfterRestart };
    writeFileSync(bot.file, JSON.stringify({ ...bot.config, ...sections, ...more }));
    return Object.keys(schedules);
  }

  /** Resolves with the names of the schedules once the bot has confirmed it, which a kill may prevent. */
  async reload(): Promise<string[] | undefined> {
    const { requests, timetable, tally } = this.#deps;
    timetable.addNextMinute();
    const [schedules, edition] = [this.write(), this.#edition];
    const answer = await this.#ask();
    if (!answer) return undefined;
    if ('mistake' in answer) this.wrongAnswers.push(`a right config was refused: ${answer.mistake}`);
    requests.edition = edition;
    tally.add('reloads confirmed');
    return schedules;
  }

  /** The bot must refuse it, and go on with the config that it has. */
  async reloadWrongConfig(): Promise<void> {
    this.write({ limits: { concurrent: 0 } });
    const answer = await this.#ask();
    this.write();
    if (answer && !('mistake' in answer)) this.wrongAnswers.push('a wrong config was taken');
    this.#deps.tally.add('reloads of a wrong config');
  }

  /** Adds a workspace, and makes its one request. It leaves the config again when that has ended. */
  async requestInNew(checkout: Checkout): Promise<Thread> {
    const { world, requests, people } = this.#deps;
    world.checkouts.push(checkout);
    this.#added.set(checkout, undefined);
    await this.reload();
    const thread = await people.request(requests.compose('new workspace', checkout));
    this.#added.set(checkout, thread);
    return thread;
  }

  /** What `threadlane reload` does, without the cost of starting it. */
  async #ask(): Promise<Reloaded | undefined> {
    const bot = await connectSocket(this.#deps.world.bot.config.dataDir);
    return bot?.reload().catch(() => undefined);
  }
}
