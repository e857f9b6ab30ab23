import { pino } from 'pino';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import { messageOf } from '../util/strings.ts';

/** JSON lines on standard error, which leaves standard output to people and scripts. */
export function createLog({ mask }: Pick<Config, 'mask'>, level: 'info' | 'warn' | 'error'): Log {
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

/** Logs uncaught exceptions and unhandled rejections instead of exiting, so that one task's fault ends no other's work. */
export function logFaults(log: Log): void {
  process.on('uncaughtException', (error) =>
    log.error({ error: messageOf(error), stack: error?.stack }, 'unexpected error'),
  );
}
