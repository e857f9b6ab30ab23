import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeRepo } from '../support/repo.ts';
import { prepareConfined, SHELL } from './support/sandbox.ts';

test('a triggered task edits in the sandbox, and its changes wait for a person', async () => {
  const request = 'shell echo mended > fix.txt; echo x > "$CHECKOUT/direct.txt" || echo held';
  const triggers = { alerts: { channel: 'CMAIN', app: 'AOTHER', as: 'UALICE', request } };
  const repo = await makeRepo({ 'app.txt': 'one\n' });
  const env = { CHECKOUT: repo.path };
  const { slack, sees, start } = await prepareConfined({
    repo,
    harnesses: { shell: { ...SHELL, env } },
    config: { triggers },
  });
  await start();
  const board = await sees(await slack.alert({ text: 'shop is down' }), /✓ shell[\s\S]*held/);
  const inCheckout = () => ['fix.txt', 'direct.txt'].filter((name) => existsSync(join(repo.path, name)));
  expect(inCheckout()).toEqual([]);
  await slack.click(board, 'Integrate');
  await sees(board, 'Integrated into');
  expect(inCheckout()).toEqual(['fix.txt']);
});
