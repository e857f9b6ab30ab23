import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

const STAND_IN = fileURLToPath(new URL('service-manager.mjs', import.meta.url));

/** Puts a stand-in for a service manager on a sealed `PATH`. What it has started is stopped when the test ends. */
export function installManager(manager: 'systemctl' | 'launchctl', { HOME, PATH }: { HOME: string; PATH: string }) {
  const program = join(PATH, manager);
  writeFileSync(program, `#!/bin/sh\nexec '${process.execPath}' '${STAND_IN}' ${manager} "$@"\n`, { mode: 0o755 });
  onTestFinished(async () => {
    rmSync(join(HOME, 'no-session'), { force: true });
    await execa(program, ['bootout'], { env: { HOME }, extendEnv: false });
  });
  return {
    /** What it was told to do, as opposed to what it was asked. */
    orders: () =>
      readFileSync(join(HOME, 'calls'), 'utf8')
        .trim()
        .split('\n')
        .filter((call) => !/^(--user show|print) /.test(call)),
    endSession: () => writeFileSync(join(HOME, 'no-session'), ''),
  };
}
