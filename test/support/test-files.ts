import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Every test file, as a path from the package's root, which must be the current directory. */
export function testFiles(): string[] {
  return readdirSync('test', { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => join('test', name));
}

/** Whether a test file fakes timers or modules, drops root or loses its folder, itself or through a helper that it imports. */
export function needsOwnWorker(testFile: string): boolean {
  const files = new Set([testFile]);
  for (const file of files) {
    const source = readFileSync(file, 'utf8');
    if (/\b(vi\.(useFakeTimers|setSystemTime|mock)|dropRoot|loseWorkingFolder)\(/.test(source)) return true;
    for (const [path] of source.matchAll(/(?<=^(?:import|export|\}).* from ')\.[^']+\.ts/gm)) {
      const imported = join(dirname(file), path);
      if (imported.startsWith('test/')) files.add(imported);
    }
  }
  return false;
}

/** Starts the slow folders early. Without the times of an earlier run, vitest would go by the size of each file. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (/\/test\/(e2e|lanes)\//.test(moduleId) ? 0 : 1);
    // A worker is reused only for the next file of the same project, so each project stays together.
    return (await super.sort(files)).sort((a, b) => a.project.name.localeCompare(b.project.name) || rank(a) - rank(b));
  }
}
