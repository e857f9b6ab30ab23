import { pino } from 'pino';
import type { Log } from '../ports/host.ts';
import type { Config } from '../settings/config.ts';

/** JSON lines on standard error, which leaves standard output to people and scripts. */
export function createLog({ mask }: Config, level: 'info' | 'warn' | 'error'): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (line: string) => void process.stderr.write(mask(line)) },
  );
}
