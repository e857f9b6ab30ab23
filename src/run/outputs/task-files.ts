import { join, posix } from 'node:path';
import type { Workspaces } from '../../lanes/workspaces.ts';
import { hasArtifact, type Task } from '../../model/task.ts';
import type { HostEnvironment } from '../../process/environment.ts';
import type { Settings } from '../../settings/config.ts';
import { UPLOADS } from './folder.ts';
import { type Host, hiddenFrom } from './hidden.ts';
import { Reach, type Withheld } from './reach.ts';

interface Deps {
  settings: Settings;
  hostEnv: HostEnvironment;
  workspaces: Pick<Workspaces, 'context' | 'contextOf' | 'laneOf'>;
}

/** A file that is known to exist. */
interface TaskFile {
  read(): Promise<Buffer | Withheld>;
}

/** Finds one file of a task for a person who asks for it. */
export class TaskFiles {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** It looks in the lane and the output folder. Once the lane has gone to other work, the artifact stands in for it. */
  async find(task: Task, path: string): Promise<TaskFile | undefined> {
    const { settings, hostEnv, workspaces } = this.#deps;
    const host = { config: settings(), hostEnv };
    const { origin, workspace } = task;
    if (workspace.git && !workspaces.laneOf(task)) return this.#inArtifact(task, posix.normalize(path), host);
    const context = origin && (await workspaces.context(workspace));
    const reach = new Reach(task, host, context);
    const found = await reach.find(path);
    return found && reach.holds(found) ? { read: () => reach.read(found) } : undefined;
  }

  async #inArtifact(task: Task, path: string, host: Host): Promise<TaskFile | undefined> {
    if (!hasArtifact(task) || /^(\/|\.\.\/)/.test(path)) return undefined;
    const { git, repo } = await this.#deps.workspaces.contextOf(task);
    for (const whole of new Set([repo.prefix + path, path])) {
      const entry = await git.line([
        'ls-tree',
        '--format=%(objectmode) %(objectsize)',
        task.artifact.commit,
        '--',
        `:(literal)${whole}`,
      ]);
      const [, size] = /^100\d+ (\d+)$/.exec(entry) ?? [];
      if (size === undefined) continue;
      const isHidden = hiddenFrom(task, join(repo.top, repo.prefix), host);
      if (isHidden(join(repo.top, whole), repo.top)) return { read: async () => 'hidden' };
      const read = async (): Promise<Buffer> =>
        Buffer.from(await git.run(['cat-file', 'blob', `${task.artifact.commit}:${whole}`]), 'latin1');
      return { read: async () => (Number(size) > UPLOADS.bytes ? 'too_large' : read()) };
    }
    return undefined;
  }
}
