import { probeSandbox } from '../../sandbox/probe.ts';
import { type Config, sandboxOf } from '../../settings/config.ts';
import { type Finding, fault, ok } from './finding.ts';

/** The probe runs even while the sandbox is off, to say whether it could be turned on. */
export async function checkSandbox(config: Config): Promise<Finding> {
  const confined = config.workspaces.filter((one) => sandboxOf(config, one)).map(({ name }) => name);
  const problem = await probeSandbox(process.env);
  if (confined.length === 0) {
    const detail = problem ? `off, and it would not start: ${problem.detail}` : 'off, though it works here';
    return {
      check: 'sandbox',
      state: 'note',
      detail,
      remedy: problem ? problem.remedy : 'Set `sandbox: true` to use it.',
    };
  }
  if (problem) return fault('sandbox', problem.detail, problem.remedy ?? 'Mend that, or set `sandbox: false`.');
  return ok(
    'sandbox',
    `on for ${confined.join(', ')}; a trial command could neither write outside nor read a hidden file`,
  );
}
