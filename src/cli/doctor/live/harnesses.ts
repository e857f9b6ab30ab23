import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseConfig } from '../../../app/config.ts';
import { openHost } from '../../../app/host.ts';
import { createLog } from '../../../app/log.ts';
import type { OperatorReply } from '../../../ports/operator.ts';
import type { Config } from '../../../settings/config.ts';
import { dollars } from '../../../util/format.ts';
import { oneLine } from '../../../util/strings.ts';
import { draw } from '../../terminal/draw.ts';
import { type Finding, fault, ok } from '../finding.ts';

export const PROMPT = 'say ready and nothing else';
export const BUDGET_USD = 0.5;
const MODE = '---\ndescription: A trial\npermission: readonly\n---\n\nUse no tool.';
const SILENCE_MS = 120_000;

/** Runs a real read-only task on each harness, in a host of its own, so that no workspace or record is touched. */
export async function tryHarnesses(config: Config, names: readonly string[], signal: AbortSignal): Promise<Finding[]> {
  const folder = await mkdtemp(join(tmpdir(), 'threadlane-doctor-'));
  try {
    const trial = await trialConfig(config, folder);
    const host = await openHost({ config: trial, log: createLog(config, 'error'), platforms: [], oneShot: true });
    if (!host) throw new Error(`Another Threadlane has ${trial.dataDir}.`);
    try {
      await host.serve();
      const ask = (name: string): Promise<OperatorReply> =>
        host.operator.ask({ thread: name, text: `${name} ${PROMPT}` }, () => {}, signal);
      return await Promise.all(names.map(async (name) => findingOf(name, await ask(name))));
    } finally {
      await host.close();
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The config with one empty workspace, a read-only mode, and with no fallback, which would answer for a harness that cannot. */
async function trialConfig(config: Config, folder: string): Promise<Config> {
  for (const name of ['empty', 'modes']) await mkdir(join(folder, name));
  await writeFile(join(folder, 'modes', 'trial.md'), MODE);
  const source = JSON.stringify({ dataDir: 'data', workspaces: { empty: { path: 'empty' } } });
  const { dataDir, workspaces, modes, schedules } = parseConfig(join(folder, 'trial.json'), source, process.env);
  return {
    ...config,
    dataDir,
    workspaces,
    modes,
    schedules,
    defaults: { ...config.defaults, mode: 'trial', fallback: [], maxBudgetUsd: BUDGET_USD },
    limits: { ...config.limits, idleTimeout: SILENCE_MS },
  };
}

function findingOf(name: string, { ok: hasSucceeded, view, tasks: [task] }: OperatorReply): Finding {
  const check = `live ${name}`;
  if (!hasSucceeded || !task?.answer?.trim()) {
    const detail = task?.problem?.message ?? (task || !view ? `no answer (${task?.state})` : draw(view));
    return fault(check, oneLine(detail, 500), `Run ${name} in a terminal, and see that it is logged in and answers.`);
  }
  const figures = [task.model, task.usage.costUsd !== undefined && dollars(task.usage.costUsd)].filter(Boolean);
  return ok(check, [`answered "${oneLine(task.answer, 60)}"`, ...figures].join(', '));
}
