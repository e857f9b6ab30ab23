// As much of gh as a delivery calls. Like GitHub, it keeps one pull request for a branch. Every check has failed.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const { STAGE: stage, REPOSITORY: repository } = process.env;
const args = process.argv.slice(2);
const file = join(stage, 'pulls.jsonl');
const head = args.find((arg) => arg.startsWith('--head='))?.slice('--head='.length);

function pullOf(branch) {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  const number = lines.indexOf(JSON.stringify(branch)) + 1;
  const pull = { number, url: `${repository}/pull/${number}`, headRefName: branch, isCrossRepository: false };
  return number ? { ...pull, state: 'OPEN' } : undefined;
}

async function create() {
  const existing = pullOf(head);
  if (existing) {
    console.error(`a pull request for branch "${head}" into branch "main" already exists:\n${existing.url}`);
    process.exit(1);
  }
  appendFileSync(file, `${JSON.stringify(head)}\n`);
  for (; existsSync(join(stage, 'hold-pull')); await sleep(20)) writeFileSync(join(stage, 'held-pull'), '');
  return pullOf(head).url;
}

const COMMANDS = {
  'repo view': () => JSON.stringify({ url: repository }),
  'pr list': () => JSON.stringify([pullOf(head)].filter(Boolean)),
  'pr view': () =>
    JSON.stringify({ state: 'OPEN', headRefOid: '', statusCheckRollup: [{ name: 'test', conclusion: 'FAILURE' }] }),
  'pr create': create,
};
console.log(await COMMANDS[args.slice(0, 2).join(' ')]());
