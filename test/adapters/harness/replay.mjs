// Stands in for an agent CLI by playing a recording: `node replay.mjs <file>`. Each line of the file is one of
//   {"out": message}   print it; a string is printed as it is
//   {"in": message}    read a line, and fail unless it is this message (a prompt's text and a call's params may differ)
//   {"end": true}      wait for the input to end
//   {"hang": true}     do nothing more, and stay
//   {"exit": {code, stderr}}
// `UPDATE_RECORDINGS=1 npm run test:real` makes the recordings anew.
import { deepStrictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

if (process.argv.includes('--version')) console.log(process.env.REPLAY_VERSION ?? '2.1.358 (Claude Code)');
else await play(readFileSync(process.argv[2], 'utf8').replaceAll('/LANE', process.cwd()));

async function play(recording) {
  const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  for (const line of recording.trim().split('\n')) {
    const entry = JSON.parse(line);
    if (entry.out) console.log(typeof entry.out === 'string' ? entry.out : JSON.stringify(entry.out));
    if (entry.in) deepStrictEqual(gist(JSON.parse((await input.next()).value)), gist(entry.in));
    if (entry.end) deepStrictEqual((await input.next()).done, true);
    if (entry.hang) await sleep(600_000);
    if (entry.exit) {
      process.stderr.write(entry.exit.stderr);
      process.exitCode = entry.exit.code;
    }
  }
  process.stdin.destroy();
}

function gist(message) {
  if (message.method) return { id: message.id, method: message.method };
  return message.type === 'user' ? message.message.role : message;
}
