import Database from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Table } from '../../src/store/sqlite.ts';
import { tempDir } from '../support/repo.ts';

test("a commit is flushed, on macOS through the drive's cache too", () => {
  const exec = vi.spyOn(Database.prototype, 'exec');
  const table = new Table(`${tempDir()}/store.sqlite`);
  onTestFinished(() => table.close());
  // These settings belong to a connection, so the table's own is asked.
  const connection = exec.mock.contexts[0] as Database.Database;
  const read = (pragma: string): unknown => connection.prepare(`PRAGMA ${pragma}`).all([])[0];
  expect([read('synchronous'), read('fullfsync')]).toEqual([{ synchronous: 2 }, { fullfsync: 1 }]);
});
