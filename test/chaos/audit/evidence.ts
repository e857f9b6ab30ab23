import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Cast } from '../storm/cast.ts';
import type { Finding } from './checks.ts';

/** Fails on any finding, after saving its thread and the logs of every life. */
export function expectNone(findings: readonly Finding[], { lives }: Cast): void {
  if (findings.length > 0) {
    const threads = findings.map(([check, detail, thread]) => {
      const replies = thread?.platform.replies(thread.id).map(({ text }) => text) ?? [];
      const heading = `===== ${check}: ${detail}`;
      return [thread ? `${heading} (${thread.platform.name} ${thread.id})` : heading, ...replies].join('\n-----\n');
    });
    const file = join(mkdtempSync(join(tmpdir(), 'threadlane-chaos-')), 'evidence.txt');
    writeFileSync(file, [...threads, ...lives.logs.map((log, life) => `===== life ${life}\n${log}`)].join('\n'));
    console.log(`The threads and the logs are in ${file}`);
  }
  expect(findings.map(([check, detail]) => `${check}: ${detail}`)).toEqual([]);
}
