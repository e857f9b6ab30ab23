import { pino } from 'pino';
import { maskOf } from '../model/secrets.ts';
import type { Log } from '../ports/host.ts';
import type { Config } from '../settings/config.ts';

/** JSON lines on standard error, which leaves standard output to people and scripts. */
export function createLog({ secrets }: Config, level: 'info' | 'warn' | 'error'): Log {
  const mask = maskOf(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]));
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
