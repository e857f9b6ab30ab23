import type { ListedWorkspace } from '../../lanes/workspaces.ts';
import type { Task } from '../../model/task.ts';
import type { Config } from '../../settings/config.ts';
import { retryBase } from './base.ts';
import { briefOn } from './brief.ts';
import type { Draft } from './draft.ts';

/** The key comes from the task, so it is taken over only once, whether by Retry, by Continue or by itself. */
export function retryKey(id: string): string {
  return `retry:${id}`;
}

/** The task that goes on with one that stopped short, on the same harness or another. */
export function retryOf(
  failed: Task,
  { harness, workspace }: { harness: string; workspace: ListedWorkspace },
  { config, tasks }: { config: Config; tasks: readonly Task[] },
): Draft {
  const { id, group, person } = failed;
  const brief = harness === failed.harness ? failed.brief : briefOn(failed.brief, harness, workspace, config);
  const attempts = brief.coordinates ? [...(failed.attempts ?? []), id] : undefined;
  return { harness, workspace, brief, base: retryBase(failed, workspace, tasks), group, person, retryOf: id, attempts };
}
