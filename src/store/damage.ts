import type { Log } from '../ports/log.ts';

/** A record that is there but cannot be understood. Unlike a failing disk, it will be no better on the next try. */
export class DamagedRecord extends Error {}

/** Falls back on `instead` if the record is damaged, so that one record cannot fail a read for ever. */
export async function unlessDamaged<T>(read: Promise<T>, log: Log, instead: () => Promise<T> | T): Promise<T> {
  try {
    return await read;
  } catch (error) {
    if (!(error instanceof DamagedRecord)) throw error;
    log.error({ error: error.message }, 'went on without a damaged record');
    return instead();
  }
}
