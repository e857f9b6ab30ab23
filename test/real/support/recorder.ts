import { writeFileSync } from 'node:fs';
import type { Child, Harness, Job } from '../../../src/ports/harness.ts';

/** Long lists and paths that describe the installation, not the run. */
const LEFT_OUT =
  /^(slash_commands|terminal_slash_commands|skills|plugins|agents|memory_paths|messaging_socket_path|output_file|subagent_stats)$/;

/** With `UPDATE_RECORDINGS=1`, saves a run's traffic for `npm test` to replay. `name` is like `claude/answer`. */
export function recorded(name: string, harness: Harness, home: string): Harness {
  if (!process.env.UPDATE_RECORDINGS) return harness;
  const file = new URL(`../../adapters/harness/${name.replace('/', '/recordings/')}.jsonl`, import.meta.url);
  return {
    ...harness,
    async run(job: Job) {
      const entries: object[] = [];
      const outcome = await harness.run({ ...job, launch: (spec) => tap(job.launch(spec), entries) });
      writeFileSync(file, entries.map((entry) => `${scrub(entry, job.directory, home)}\n`).join(''));
      return outcome;
    },
  };
}

function tap(child: Child, entries: object[]): Child {
  let isOpen = true;
  return {
    lines: (async function* () {
      for await (const line of child.lines) {
        entries.push({ out: JSON.parse(line) });
        yield line;
      }
      isOpen = false;
      entries.push({ exit: await child.exit });
    })(),
    write(text) {
      entries.push({ in: JSON.parse(text) });
      child.write(text);
    },
    endInput() {
      if (isOpen) entries.push({ end: true });
      isOpen = false;
      child.endInput();
    },
    exit: child.exit,
  };
}

function scrub(entry: object, lane: string, home: string): string {
  return JSON.stringify(entry, (key, value) => (LEFT_OUT.test(key) ? undefined : value))
    .replaceAll(lane, '/LANE')
    .replaceAll(lane.replaceAll('/', '-'), '-LANE')
    .replaceAll(home, '/HOME');
}
