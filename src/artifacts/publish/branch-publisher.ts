import { randomUUID } from 'node:crypto';
import type { Repository } from '../../git/repository.ts';
import type { Change, Deliveries, Target } from '../../lanes/deliver/deliveries.ts';
import type { Delivery, IntegrationFailure } from '../../model/artifact.ts';
import type { Task, TaskWithArtifact } from '../../model/task.ts';
import type { NewTree } from '../../process/tree.ts';
import { byName, type Config } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import { recordDelivery } from '../../store/transitions.ts';
import { duration } from '../../util/format.ts';
import { masked } from '../../util/mask.ts';
import { messageOf, oneLine, tail } from '../../util/strings.ts';
import { unlessAborted, withDeadline } from '../../util/timers.ts';
import { branchFor, messageFor } from './message.ts';

interface Deps {
  config: Config;
  ledger: Ledger;
  deliveries: Deliveries;
  newTree: NewTree;
}

export class BranchPublisher {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  publish(repo: Repository, task: TaskWithArtifact, as: Delivery['as']): Promise<IntegrationFailure | undefined> {
    return new Publication(this.#deps, task, repo).deliver(as);
  }

  tipOf(repo: Repository, { branch }: Delivery): Promise<string | undefined> {
    return this.#deps.deliveries.commitOf(repo, `refs/heads/${branch}`);
  }

  async deleteBranch(repo: Repository, { branch, commit }: Delivery): Promise<IntegrationFailure | undefined> {
    const isGone = await this.#deps.deliveries.deleteBranch(repo, branch, commit);
    return isGone ? undefined : { code: 'branch_moved', files: [], detail: branch };
  }
}

/** Takes one artifact to a branch, and on to a pull request. Every step can be repeated, so a failure can be retried. */
class Publication {
  readonly #deps: Deps;
  readonly #task: Task;
  readonly #repo: Repository;

  constructor(deps: Deps, task: Task, repo: Repository) {
    this.#deps = deps;
    this.#task = task;
    this.#repo = repo;
  }

  deliver(as: Delivery['as']): Promise<IntegrationFailure | undefined> {
    const ms = this.#deps.config.limits.setupTimeout;
    return withDeadline({ ms, late: new Error(`it took longer than ${duration(ms)}`) }, (signal) =>
      this.#deliver(as, signal),
    ).catch(
      (error): IntegrationFailure => ({ code: 'error', files: [], detail: this.#deps.config.mask(messageOf(error)) }),
    );
  }

  async #deliver(as: Delivery['as'], signal: AbortSignal): Promise<IntegrationFailure | undefined> {
    const { deliveries } = this.#deps;
    const { subject, body } = await this.#message();
    const earlier = this.#task.artifact?.delivery;
    const isPushed =
      as === 'pr' &&
      earlier?.target &&
      (await deliveries.isPushed(this.#repo, earlier.target.remote, earlier.branch, earlier.commit, signal));
    // One that never left is made again, since the remote may have refused it for its author or its signature.
    if (earlier && !isPushed) await deliveries.deleteBranch(this.#repo, earlier.branch, earlier.commit);
    const made = earlier && isPushed ? earlier : await this.#commit(as, `${subject}\n\n${body}\n`, signal);
    if ('code' in made) return made;

    const name = made.branch || branchFor(subject, this.#task);
    let delivery = made;
    for (let attempt = 1; ; attempt++) {
      // On record first, so that a restart knows which branch to look at.
      delivery = await this.#record({ ...made, branch: attempt === 1 ? name : `${name}-${attempt}` });
      if (await deliveries.createBranch(this.#repo, delivery.branch, delivery.commit)) break;
    }
    if (delivery.target) await this.#record({ ...delivery, url: await this.#propose(delivery, subject, body, signal) });
    return undefined;
  }

  async #commit(as: Delivery['as'], message: string, signal: AbortSignal): Promise<Delivery | IntegrationFailure> {
    const { config, deliveries } = this.#deps;
    const { base: setting = 'checkout' } = byName(config.workspaces, this.#task.workspace.name) ?? {};
    const base = setting === 'checkout' ? undefined : setting;
    const target: Target | undefined = as === 'pr' ? await deliveries.target(this.#repo, base, signal) : undefined;
    const onto = target?.commit ?? (await deliveries.commitOf(this.#repo, base ?? 'HEAD'));
    const where = target ? `${target.remote}/${target.branch}` : (base ?? 'HEAD');

    const change = await this.#changeFor(onto);
    const { tree, isNew, conflicts } = await deliveries.transplant(this.#repo, change, onto);
    const secret = await deliveries.privateIn(this.#repo, change.base, onto);
    const touched = secret.size > 0 ? [...conflicts, ...(await deliveries.sourcesOf(this.#repo, change))] : [];
    const entangled = [...new Set(touched.filter((path) => secret.has(path)))];
    if (entangled.length > 0) return { code: 'off_branch', files: entangled, detail: where };
    if (conflicts.length > 0) return { code: 'conflict', files: conflicts, detail: where, onto };
    if (!isNew) return { code: 'already_there', files: [], detail: where };

    const git = (args: string[], input?: string): Promise<string> => this.#run(['git', ...args], signal, input);
    const signs = (await git(['config', '--type=bool', '--default=false', 'commit.gpgsign'])) === 'true';
    const options = [...(signs ? ['-S'] : []), ...(onto ? ['-p', onto] : [])];
    const commit = await git(['-c', 'user.useConfigOnly=true', 'commit-tree', ...options, tree], message);
    return { as, branch: '', commit, target: target && { remote: target.remote, branch: target.branch } };
  }

  /** The whole change, less any earlier part of it that `onto` has by now. */
  async #changeFor(onto: string | undefined): Promise<Change> {
    const { origin, artifact } = this.#task;
    const whole = { base: origin?.checkpoint.commit ?? '', artifact: artifact?.commit ?? '' };
    for (const { commit } of origin?.ancestors ?? []) {
      const { isNew, conflicts } = await this.#deps.deliveries.transplant(
        this.#repo,
        { ...whole, artifact: commit },
        onto,
      );
      if (!isNew && conflicts.length === 0) return { ...whole, base: commit };
    }
    return whole;
  }

  /** The commit is pushed by its id, so nothing that was put on the local branch since goes with it. */
  async #propose(
    { commit, branch, target }: Delivery,
    title: string,
    body: string,
    signal: AbortSignal,
  ): Promise<string> {
    const push = ['git', 'push', '--quiet', '--no-follow-tags', '--recurse-submodules=no'];
    await this.#run([...push, '--', target?.remote ?? '', `${commit}:refs/heads/${branch}`], signal);
    const create = [
      'gh',
      'pr',
      'create',
      `--head=${branch}`,
      `--base=${target?.branch}`,
      `--title=${title}`,
      '--body-file=-',
    ];
    const output = await this.#run(create, signal, body).catch((error) => {
      // An earlier attempt got this far, and its answer was lost.
      if (/already exists:?\s+https?:/.test(messageOf(error))) return messageOf(error);
      throw new Error(`${branch} is pushed, but ${messageOf(error)}`);
    });
    const url = output.match(/https?:\/\/\S+/g)?.at(-1);
    if (!url) throw new Error(`${branch} is pushed, but gh gave no link to a pull request`);
    return url;
  }

  async #message(): Promise<{ subject: string; body: string }> {
    const { ledger, config } = this.#deps;
    const found = await Promise.all((this.#task.origin?.ancestors ?? []).map(({ task }) => ledger.findTask(task)));
    // Masked before it is cut, since half a secret would no longer be recognised.
    return messageFor(masked([...found.flatMap((one) => one?.task ?? []).reverse(), this.#task], config.mask));
  }

  async #record(delivery: Delivery): Promise<Delivery> {
    await this.#deps.ledger.apply(this.#task.id, recordDelivery(delivery));
    return delivery;
  }

  async #run(command: string[], signal: AbortSignal, input = ''): Promise<string> {
    const tree = this.#deps.newTree({ purpose: 'delivery', marker: randomUUID(), directory: this.#repo.top });
    const child = tree.launch({
      command,
      env: { GIT_TERMINAL_PROMPT: '0', GH_PROMPT_DISABLED: '1' },
    });
    child.write(input);
    child.endInput();
    const finish = async (): Promise<string> => {
      let output = '';
      for await (const line of child.lines) output = tail(`${output}${line}\n`, 10_000);
      const { code, startError, stderr } = await child.exit;
      if (startError) throw new Error(`${command[0]} is not installed on the host`);
      if (code === 0) return output.trim();
      const name = command
        .filter((word) => /^[a-z][a-z-]*$/.test(word))
        .slice(0, 2)
        .join(' ');
      throw new Error(`${name} failed: ${oneLine(tail(stderr.replace(/^hint:.*$/gm, '') || output, 600), 600)}`);
    };
    // After a normal exit nothing is stopped: what remains is the operator's, such as a credential cache or an ssh master.
    return unlessAborted(finish(), signal).finally(() => signal.aborted && tree.stop());
  }
}
