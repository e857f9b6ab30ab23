import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { tempDir } from '../support/repo.ts';

const SDKS = ['@slack', '@larksuiteoapi'];

/** Runs the built program, and lists the SDKs that it had loaded when it exited. Both are CommonJS. */
async function sdksLoadedBy(command: string, config: Record<string, unknown>): Promise<string[]> {
  const [preload, loaded] = [join(tempDir(), 'preload.cjs'), join(tempDir(), 'loaded')];
  const record = `require('fs').writeFileSync(${JSON.stringify(loaded)}, Object.keys(require.cache).join())`;
  writeFileSync(preload, `process.on('exit', () => ${record});`);
  const bot = await prepareBot({ config, env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } });
  const { code } = await (command === 'start' ? (await bot.start()).stop() : bot.cli(command).exit);
  expect(code).toBe(0);
  return SDKS.filter((sdk) => readFileSync(loaded, 'utf8').includes(`/node_modules/${sdk}/`));
}

async function feishuSection() {
  const feishu = await startFeishu();
  onTestFinished(() => feishu.close());
  return feishu.config;
}

test("a bot loads a platform's SDK only if the config has its section", async () => {
  expect(await sdksLoadedBy('start', {})).toEqual(['@slack']);
  expect(await sdksLoadedBy('start', { slack: null, feishu: await feishuSection() })).toEqual(['@larksuiteoapi']);
  expect(await sdksLoadedBy('start', { slack: null, web: { port: 0 } })).toEqual([]);
});

test.each(['--help', 'status'])('%s loads no SDK, even with both platforms in the config', async (command) => {
  expect(await sdksLoadedBy(command, { feishu: await feishuSection() })).toEqual([]);
});
