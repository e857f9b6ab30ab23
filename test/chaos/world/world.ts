import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { probeSandbox } from '../../../src/sandbox/probe.ts';
import { prepareBot } from '../../support/bot.ts';
import { onPath } from '../../support/program.ts';
import { tempDir } from '../../support/repo.ts';
import { makeCheckout, STOCK } from './checkout.ts';
import { hostOnForge } from './forge.ts';
import { startPlatforms } from './platforms.ts';
import { Stage } from './stage.ts';

export type World = Awaited<ReturnType<typeof makeWorld>>;

/**
 * All that lies outside the bot. Changes go to the checkout in `shop`, and to a branch or a pull request in `site`. The
 * tasks of `vault` run in the sandbox.
 */
export async function makeWorld() {
  const { platforms, slack, config } = await startPlatforms();
  const stage = new Stage();
  stage.open('vault');
  const [shop, site, vault] = await Promise.all([
    makeCheckout('shop', STOCK),
    makeCheckout('site'),
    makeCheckout('vault'),
  ]);
  const harnesses = Object.fromEntries(
    ['ant', 'bee', 'cat', 'owl'].map((name) => [name, { command: stage.harness(name) }]),
  );
  // A killed bot leaves its temporary folders behind.
  const bot = await prepareBot({ repo: shop.repo, harnesses, config: { ...config }, env: { TMPDIR: tempDir() } });
  const remote = await hostOnForge(site.repo, stage, bot.env.PATH);
  for (const name of ['bwrap', 'socat', 'rg', 'which']) {
    const path = onPath(name);
    if (path) symlinkSync(path, join(bot.env.PATH, name));
  }
  return {
    platforms,
    slack,
    stage,
    bot,
    shop,
    site,
    vault,
    /** These three, and those that a reload adds. */
    checkouts: [shop, site, vault],
    remote,
    /** A folder that the tasks of `vault` try to write to. */
    outside: tempDir(),
    /** Why the sandbox cannot run on this machine, if it cannot. */
    noSandbox: (await probeSandbox(bot.env))?.detail,
  };
}
