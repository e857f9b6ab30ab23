import { checkStaleness } from '../artifacts/staleness.ts';
import type { Lanes } from '../lanes/lanes.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import type { Task, Verification } from '../model/task.ts';
import { byName } from '../settings/config.ts';
import { recordVerification } from '../store/transitions.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import { setUpAgain } from './setup.ts';
import { runShell, type ShellResult } from './shell.ts';
import type { TaskRun } from './task-run.ts';

const STOPPED: Verification = { result: 'stopped', output: '' };

/** Runs the task's check. That comes after collection, so that nothing which the check writes enters the artifact. */
export class VerifyStep {
  readonly #deps: { lanes: Lanes; workspaces: Workspaces };

  constructor(lanes: Lanes, workspaces: Workspaces) {
    this.#deps = { lanes, workspaces };
  }

  async run(run: TaskRun, directory: string): Promise<void> {
    const { task, signal } = run;
    const { verify } = task.brief;
    if (!verify || signal.aborted || reasonToSkip(task)) return this.recordNotRun(run);
    const verification = await this.#check(run, verify.command, directory).catch((error): Verification => {
      if (run.survivors) throw error;
      if (signal.aborted) return STOPPED;
      const reason = run.config.mask(messageOf(error));
      run.log.warn({ task: task.id, error: reason }, 'could not run verify');
      return { result: 'stopped', output: `Not run: ${reason}` };
    });
    const verified = await run.apply(recordVerification(verification));
    const isFromCheckout = !task.parent && byName(run.config.workspaces, task.workspace.name)?.base === 'checkout';
    if (isFromCheckout) await checkStaleness({ ...this.#deps, ledger: run.ledger }, verified, signal);
  }

  async recordNotRun(run: TaskRun): Promise<void> {
    if (run.task.brief.verify) await run.apply(recordVerification(reasonToSkip(run.task) ?? STOPPED));
  }

  async #check(run: TaskRun, command: string, directory: string): Promise<Verification> {
    const runCommand = (): Promise<ShellResult> => {
      run.setDoing('verifying');
      const deadline = { ms: run.config.limits.verifyTimeout, late: new Error('too slow'), outer: run.signal };
      return withDeadline(deadline, (signal) => runShell(run, { purpose: 'verify', command, directory }, signal));
    };
    const { end, output } = (await setUpAgain(run, this.#deps, directory)) ?? (await runCommand());
    await this.#saveLeftovers(run);
    return { result: end !== 'aborted' ? end : run.signal.aborted ? 'stopped' : 'timed_out', output };
  }

  /** Saves what the check wrote in the lane. If that fails, the lane's next task saves the same files and says so. */
  async #saveLeftovers({ task, config, signal: outer, log }: TaskRun): Promise<void> {
    const { id, origin, workspace } = task;
    if (!origin) return;
    await withDeadline({ ms: config.limits.setupTimeout, late: new Error('too slow'), outer }, async (signal) => {
      const repo = await unlessAborted(this.#deps.workspaces.repository(workspace), signal);
      await this.#deps.lanes.saveLeftovers(repo, origin.worktree, id, signal);
    }).catch((error) => log.debug({ task: id, error: messageOf(error) }, 'could not save what verify left'));
  }
}

function reasonToSkip({ brief, workspace, artifact }: Task): Verification | undefined {
  if (brief.permission === 'readonly') return { result: 'skipped_readonly', output: '' };
  return workspace.git && !artifact && !brief.verify?.asked ? { result: 'skipped_unchanged', output: '' } : undefined;
}
