import { readdirSync } from 'node:fs';
import { textOf } from '../../../src/process/paths.ts';

/** The live processes with this text on their command line or in their environment, each as its id and its command. */
export function processesNaming(text: string, where: 'cmdline' | 'environ' = 'cmdline'): string[] {
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && textOf(`/proc/${pid}/${where}`).includes(text))
    .map((pid) => `${pid} ${textOf(`/proc/${pid}/cmdline`).replaceAll('\0', ' ')}`);
}
