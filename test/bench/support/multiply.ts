import { join } from 'node:path';
import Database from 'libsql';

const YEAR_MS = 365 * 86_400_000;

export function idOfCopy(n: number): string {
  return `i0${n.toString(36)}`;
}

/**
 * Copies all that one real task left in the store, each time under a new task, turn and thread. The first `old` copies
 * are dated a year back.
 */
export function multiply(dataDir: string, task: string, count: number, old = 0): void {
  const database = new Database(join(dataDir, 'store.sqlite'));
  const rows = database.prepare('SELECT key, value FROM keyv').all() as { key: string; value: string }[];
  const turn = JSON.parse(rows.find(({ key }) => key.startsWith('turns:'))?.value ?? '').value;
  const own = rows.filter(({ key }) => [task, turn.id, turn.thread.id].some((name) => key.includes(name)));
  const insert = database.prepare('INSERT OR REPLACE INTO keyv VALUES (?, ?)');
  const backdated = (text: string) => text.replace(/(?<=":)\d{13}\b/g, (time) => String(Number(time) - YEAR_MS));
  database.transaction(() => {
    for (let n = 0; n < count; n++) {
      const renamed = (text: string) =>
        text
          .replaceAll(task, idOfCopy(n))
          .replaceAll(turn.id, `${turn.id}z${n}`)
          .replaceAll(turn.thread.id, `1700000000.${n}`);
      for (const { key, value } of own) insert.run(renamed(key), renamed(n < old ? backdated(value) : value));
    }
  })();
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
}
