import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { SettingsError } from '../../settings/check.ts';
import { PACKAGE_ROOT } from '../../settings/files.ts';
import { serviceVariablesFile } from '../../settings/service-variables.ts';
import { writeAtomically } from '../../util/atomic-write.ts';
import { messageOf } from '../../util/strings.ts';
import { type ConfigOption, commandLine, requireConfig } from '../config.ts';
import { isBotRunning } from '../doctor/machine.ts';
import { waitForAnswer } from './answer.ts';
import { serviceFor, whyOtherValues, whyUnloadable } from './describe.ts';
import { serviceManager } from './detect.ts';
import { type ServiceManager, whyStopped } from './manager.ts';

export async function install(options: ConfigOption): Promise<number> {
  const config = requireConfig(options);
  const manager = requireServiceManager();
  const service = serviceFor(config);
  const problem = whyUnloadable(config, service) ?? whyOtherValues(config, service);
  if (problem) throw new SettingsError(`${problem.detail}. ${problem.remedy}`);
  const isNew = !existsSync(manager.file);
  if ((isNew || !(await manager.state()).isRunning) && (await isBotRunning(config.dataDir))) {
    throw new Error(`A bot is already running on ${config.dataDir}. Stop it, and install the service then.`);
  }
  const variablesFile = serviceVariablesFile(process.env);
  await mkdir(dirname(variablesFile), { recursive: true, mode: 0o700 });
  await writeAtomically(variablesFile, `${JSON.stringify(service.variables, undefined, 2)}\n`, 0o600);
  await mkdir(dirname(manager.file), { recursive: true });
  await writeAtomically(manager.file, manager.render(service), 0o600);
  const advice = manager.advice([
    PACKAGE_ROOT,
    config.file,
    config.dataDir,
    ...config.workspaces.map(({ path }) => path),
  ]);
  try {
    await manager.start().catch((error) => Promise.reject(new Error(`${messageOf(error)} ${manager.remedy}`)));
    console.log(['Waiting for the bot to answer.', ...advice].join('\n'));
    await waitForAnswer(manager, config.dataDir).catch((error) =>
      Promise.reject(new Error(`${messageOf(error)} Its log says more: ${manager.logs}`)),
    );
  } catch (error) {
    // A manager that could not start the service may not be able to stop it either.
    if (isNew)
      await manager
        .stop()
        .catch(() => {})
        .then(() => removeFiles(manager));
    throw error;
  }
  console.log(`Installed ${manager.file}, and the bot answers.\nIts log: ${manager.logs}`);
  if (config.web) console.log('The link to the dashboard is in the log.');
  const names = Object.keys(service.variables).sort();
  if (names.length > 0) {
    console.log(`It keeps this shell's ${names.join(', ')} in ${variablesFile}, which only you can read.`);
    console.log('Install it again when one of them changes or expires.');
  }
  return 0;
}

export async function uninstall(): Promise<number> {
  const manager = requireServiceManager();
  if (!existsSync(manager.file)) {
    console.log('The service is not installed.');
    return 0;
  }
  await manager.stop();
  await removeFiles(manager);
  console.log(`Stopped the service and removed ${manager.file}. The config and the data are kept.`);
  return 0;
}

export async function status(options: ConfigOption): Promise<number> {
  const manager = requireServiceManager();
  const installing = `\`${commandLine('service install', options)}\``;
  if (!existsSync(manager.file)) {
    console.log(`The service is not installed. ${installing} installs it.`);
    return 1;
  }
  const { isRunning, pid, lastExit } = await manager.state();
  const remedy = `\`${commandLine('doctor', options)}\` looks for faults, and ${installing} starts it again.`;
  console.log(
    isRunning
      ? `The service is running, as process ${pid}.`
      : `The service is not running${whyStopped(lastExit)}.\n${remedy}`,
  );
  console.log(`Its file: ${manager.file}\nIts log: ${manager.logs}`);
  return isRunning ? 0 : 1;
}

async function removeFiles(manager: ServiceManager): Promise<void> {
  for (const file of [manager.file, serviceVariablesFile(process.env)]) await rm(file, { force: true });
}

function requireServiceManager(): ServiceManager {
  const manager = serviceManager();
  if (manager) return manager;
  throw new Error('Found neither systemctl nor launchctl on PATH. Have your own supervisor run `threadlane start`.');
}
