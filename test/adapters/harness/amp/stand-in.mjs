// Stands in for Amp: `node stand-in.mjs <script.json> …`. Like Amp it reads its input to the end first. It notes what
// it was given in `<script.json>.given`, prints the script's `lines`, and then hangs or exits as the script says.
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const [file, ...args] = process.argv.slice(2);

if (args.includes('--version')) {
  console.log('0.0.1790142911-g7618fb (released 2026-09-23T05:55:11.000Z, 3mo ago)');
} else {
  const { lines = [], stderr = '', code = 0, hang } = JSON.parse(readFileSync(file, 'utf8'));
  const settingsPath = args.findLast((arg) => arg.startsWith('--settings-file='))?.replace(/^.*?=/, '');
  const settings = settingsPath && JSON.parse(readFileSync(settingsPath, 'utf8'));
  writeFileSync(`${file}.given`, JSON.stringify({ args, prompt: await text(process.stdin), settingsPath, settings }));
  for (const line of lines) console.log(typeof line === 'string' ? line : JSON.stringify(line));
  process.stderr.write(stderr);
  process.exitCode = code;
  if (hang) setTimeout(() => {}, 600_000);
}
