import { rmdirSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { tempDir } from './repo.ts';

/**
 * Leaves this process in a folder that has been deleted, like a bot that has outlived the folder it was started in. Only
 * for a test file with a worker of its own, which ends up in `/`, since without root it may be unable to go back.
 */
export function loseWorkingFolder(): void {
  process.chdir(tempDir());
  onTestFinished(() => process.chdir('/'));
  rmdirSync(process.cwd());
}
