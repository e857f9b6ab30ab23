import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Disk, gather } from './disk.ts';

test('records and the installation id outlast the process', async () => {
  const disk = new Disk();
  const first = await disk.open();
  const notes = first.collections('notes', z.string());
  await notes.set('kept', 'old');
  await notes.set('kept', 'new');
  await notes.set('gone', 'x');
  await notes.delete('gone');
  await notes.delete('never there');

  const second = await disk.open();
  expect(await gather(second.collections('notes', z.string()).entries())).toEqual([['kept', 'new']]);
  expect(second.installation).toBe(first.installation);
  expect((await new Disk().open()).installation).not.toBe(first.installation);
});

test('any value comes back as it was, under any key', async () => {
  const records = (await new Disk().open()).collections('notes', z.unknown());
  const values = [':base64:AAAA', ':x', '', 0, false, 'nul \0, 取消 and half a pair \ud83d', { expires: 1 }];
  for (const key of ['a', 'slack:C1:1.2', "'; --", '取消', '']) {
    for (const value of values) {
      await records.set(key, value);
      expect(await records.get(key)).toEqual(value);
    }
  }
});

test("a key that begins with the collection's name is a key of its own", async () => {
  const records = (await new Disk().open()).collections('notes', z.number());
  await records.set('a', 1);
  await records.set('notes:a', 2);
  expect(await gather(records.entries())).toEqual([
    ['a', 1],
    ['notes:a', 2],
  ]);
});

test.each([0, 32, 70])('lists %i records in key order, and none of a neighbour', async (count) => {
  const { collections } = await new Disk().open();
  for (const name of ['note', 'notes2', 'notes-old']) await collections(name, z.number()).set('x', -1);
  const notes = collections('notes', z.number());
  const entries = Array.from({ length: count }, (_, n): [string, number] => [`k:${100 + n}`, n]);
  for (const [key, value] of entries.toReversed()) await notes.set(key, value);
  expect(await gather(notes.entries())).toEqual(entries);
});

test('a closed store fails, and does not pretend', async () => {
  const store = await new Disk().open();
  const notes = store.collections('notes', z.string());
  store.close();
  await expect(notes.set('a', 'x')).rejects.toThrow('the store is closed');
  await expect(notes.get('a')).rejects.toThrow('the store is closed');
  await expect(notes.delete('a')).rejects.toThrow('the store is closed');
});

test("SQLite's own refusal of a write reaches the writer", async () => {
  const disk = new Disk();
  const notes = (await disk.open()).collections('notes', z.string());
  disk.sql("CREATE TRIGGER no_room BEFORE INSERT ON keyv BEGIN SELECT RAISE(FAIL, 'no room'); END");
  await expect(notes.set('a', 'x')).rejects.toThrow('no room');
  disk.sql('DROP TRIGGER no_room');
  await notes.set('a', 'y');
  expect(await notes.get('a')).toBe('y');
});

test('records of several collections are written together or not at all', async () => {
  const disk = new Disk();
  const store = await disk.open();
  const writes = ['notes', 'marks'].map((collection) => ({ collection, key: 'a', value: collection }));
  const read = () => Promise.all(writes.map(({ collection }) => store.collections(collection, z.string()).get('a')));
  disk.sql(
    "CREATE TRIGGER no_room BEFORE INSERT ON keyv WHEN NEW.key = 'marks:a' BEGIN SELECT RAISE(FAIL, 'no room'); END",
  );
  await expect(store.setAll(writes)).rejects.toThrow('no room');
  expect(await read()).toEqual([undefined, undefined]);
  disk.sql('DROP TRIGGER no_room');
  await store.setAll(writes);
  expect(await read()).toEqual(['notes', 'marks']);
});

test.each(['{"value":', '{"value":"text"}', '{}', 'null', '7', ''])(
  'a record damaged to %j is named, skipped in a list, and left in place',
  async (text) => {
    const disk = new Disk();
    const notes = (await disk.open()).collections('notes', z.number());
    for (const key of ['a', 'b', 'c']) await notes.set(key, 1);
    disk.damage('notes:b', text);
    await expect(notes.get('b')).rejects.toThrow('the record notes:b is damaged');
    expect((await gather(notes.entries())).map(([key]) => key)).toEqual(['a', 'c']);
    expect(disk.errors).toHaveLength(1);
    expect(disk.sql("SELECT value FROM keyv WHERE key = 'notes:b'")).toEqual([text]);
  },
);

test.each([
  ['{"value":{"format":4,"installation":"a"}}', 'it has format 4, and this Threadlane reads up to 3. Upgrade'],
  ['{"value":{"format":4}}', 'it has format 4'],
  ['{}', 'the record meta:store is damaged'],
])('a store that says %s of itself is refused and left alone', async (meta, message) => {
  const disk = new Disk();
  await disk.open();
  disk.damage('meta:store', meta);
  await expect(disk.open()).rejects.toThrow(`Cannot open ${disk.folder}/store.sqlite: ${message}`);
  expect(disk.sql('SELECT value FROM keyv')).toEqual([meta]);
});

test('a file that is no database is refused and left alone', async () => {
  const disk = new Disk();
  const [file, content] = [join(disk.folder, 'store.sqlite'), 'not a database\n'.repeat(100)];
  writeFileSync(file, content);
  await expect(disk.open()).rejects.toThrow(`Cannot open ${file}: file is not a database.`);
  expect(readFileSync(file, 'utf8')).toBe(content);
});
