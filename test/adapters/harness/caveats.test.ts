import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MANAGED_FOLDERS, needs } from '../../../adapters/harness/claude/needs.ts';
import { tempDir } from '../../support/repo.ts';

async function detailsOf(path: string, dataDir: string): Promise<string[] | undefined> {
  return (await needs.caveats?.({ path, env: {} }, { dataDir, dotenv: '' }))?.map(({ detail }) => detail);
}

test('instructions above the repository are named, unless they are above the lanes too', async () => {
  const home = realpathSync(tempDir());
  for (const folder of ['work/shop/.git', 'work/shop/api']) mkdirSync(join(home, folder), { recursive: true });
  for (const folder of ['.', 'work', 'work/shop']) writeFileSync(join(home, folder, 'CLAUDE.md'), 'Be brief.');
  const path = join(home, 'work/shop/api');
  expect(await detailsOf(path, join(home, 'data'))).toEqual([
    `it runs without ${home}/work/CLAUDE.md, from above the repository`,
  ]);
  expect(await detailsOf(path, join(home, 'work/data'))).toEqual([]);
});

test("an enterprise's MCP config is named", async () => {
  const managed = tempDir();
  MANAGED_FOLDERS.unshift(managed);
  onTestFinished(() => void MANAGED_FOLDERS.shift());
  writeFileSync(join(managed, 'managed-mcp.json'), '{}');
  expect(await detailsOf(tempDir(), tempDir())).toEqual([
    `it cannot coordinate, since ${managed}/managed-mcp.json shuts out the bot's tools`,
  ]);
});
