// `npm run bench [name...]`: runs the benchmarks in this folder, or those named, on the built program.
// A benchmark is a `<name>.ts` here. Vitest runs it, because Node 20 runs no TypeScript.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** These run as the real tests do: with the pinned agent CLIs, and no network but loopback. */
const WITH_AGENT_CLI = ['follow-up'];

const here = fileURLToPath(new URL('.', import.meta.url));
const known = readdirSync(here).flatMap((file) => /^(.+)\.ts$/.exec(file)?.[1] ?? []);
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`bench: there is no ${unknown.join(', ')}. Choose from: ${known.join(', ')}`);
  process.exit(2);
}

const config = ['--config', join(here, 'support/vitest.config.ts')];
for (const name of names) {
  const vitest = WITH_AGENT_CLI.includes(name)
    ? [join(here, '../real/run.mjs')]
    : [join(here, '../../node_modules/vitest/vitest.mjs'), 'run'];
  const { status } = spawnSync(process.execPath, [...vitest, ...config, join(here, `${name}.ts`)], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = status ?? 1;
}
