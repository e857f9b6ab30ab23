// A harness for tests. The task's text is its script: steps with " ; " between them, each of which may start with
// "for <name>" to apply to one harness only. Words that are no step are ignored.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { coordinatorSteps } from './coordinating.mjs';
import { claudeVoice, plainVoice } from './voices.mjs';

const [name, control] = process.argv.slice(2);
if (process.argv.includes('--version')) {
  console.log('1.2.3');
  process.exit();
}
const record = (file, entry) => appendFileSync(join(control, file), `${JSON.stringify(entry)}\n`);
// With `LAG=agents`, the sooner an agent starts, the longer it waits. Agents that start together thus swap places.
if (existsSync(join(control, 'lag'))) {
  appendFileSync(join(control, 'lag'), '.');
  await sleep(Math.max(0, 2400 - 600 * readFileSync(join(control, 'lag')).length));
}
const voice = await (process.argv.includes('--print') ? claudeVoice(control, record) : plainVoice());
const { prompt, say } = voice;
const task = prompt.slice(prompt.lastIndexOf('Task:\n') + 'Task:\n'.length);
const preamble = prompt.slice(0, -task.length);
record('runs.jsonl', { name, task, prompt, pid: process.pid, cwd: process.cwd(), env: process.env, ...voice.facts });

const STEPS = {
  say: (...words) => say(words.join(' ').replaceAll('\\n', '\n')),
  read: (path) => say(existsSync(path) ? readFileSync(path, 'utf8') : `no ${path}`),
  write(path, ...words) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${words.join(' ').replaceAll('\\n', '\n')}\n`);
  },
  remove: (path) => rmSync(path, { recursive: true }),
  append(path, ...words) {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, `${words.join(' ')}\n`);
  },
  fill(folder, count, ...words) {
    for (let file = 0; file < Number(count); file++) STEPS.write(`${folder}/${file}.txt`, ...words);
  },
  flip: (path) => (existsSync(path) ? STEPS.remove(path) : STEPS.write(path)),
  attempt(step, ...words) {
    try {
      STEPS[step](...words);
    } catch ({ code }) {
      say(`refused with ${code}`);
    }
  },
  ...coordinatorSteps(control, record),
  flood(count) {
    for (let line = 1; line <= Number(count); line++) say(`line ${line} of a very long answer`);
  },
  async chatter(seconds) {
    for (let tenth = 0; tenth < seconds * 10; tenth++) say(String(await sleep(100, tenth)));
  },
  async wait(gate) {
    while (!existsSync(join(control, `gate-${gate}`))) {
      // The folder goes when the test ends, and nothing may outlive that.
      if (!existsSync(control)) process.exit(1);
      await sleep(15);
    }
  },
  async stubborn() {
    const source = `process.on('SIGTERM', () => {}); console.log('up'); setInterval(() => require('fs').existsSync(process.argv[1]) || process.exit(), 200)`;
    const child = spawn(process.execPath, ['-e', source, control], {
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    await new Promise((resolve) => child.stdout.once('data', resolve));
    child.stdout.destroy();
    child.unref();
    record('children.jsonl', child.pid);
  },
  async approve(...words) {
    const { behavior } = await voice.request('Bash', { command: words.join(' ') }).response;
    say(`got ${behavior}`);
  },
  async withdraw(gate) {
    const { withdraw } = voice.request('Bash', { command: 'never mind' });
    await STEPS.wait(gate);
    withdraw();
  },
  async question(question, ...labels) {
    const questions = [{ question, header: '', options: labels.map((label) => ({ label, description: '' })) }];
    const { updatedInput } = await voice.request('AskUserQuestion', { questions }).response;
    say(`heard ${updatedInput?.answers?.[question]}`);
  },
  fail(...words) {
    console.error(words.join(' '));
    process.exit(3);
  },
};

for (const step of task.split(' ; ')) {
  const words = step.trim().split(' ');
  if (words[0] === 'for' && words.splice(0, 2)[1] !== name) continue;
  // "when <word>" and "unless <word>" look for the word in what the host has put before the task.
  if (words[0] === 'when' && !preamble.includes(words.splice(0, 2)[1])) continue;
  if (words[0] === 'unless' && preamble.includes(words.splice(0, 2)[1])) continue;
  if (Object.hasOwn(STEPS, words[0])) await STEPS[words[0]](...words.slice(1));
}
voice.end();
