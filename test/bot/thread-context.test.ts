import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { ChatContextReader } from '../../src/bot/thread-context/reader.ts';
import { tempDir } from '../support/repo.ts';
import { memoryChat } from './memory-chat.ts';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const CONTENTS: Record<string, Buffer> = {
  'shot.dat': Buffer.from(PNG, 'base64'),
  'photo.txt': Buffer.from('ffd8ffe000104a46494600', 'hex'),
  'paper.png': Buffer.from('%PDF-1.7\n'),
  'empty.gif': Buffer.alloc(0),
};

function arrange() {
  const config = parseConfig(join(tempDir(), 'threadlane.yaml'), 'dataDir: data', {});
  let { limits } = config;
  const reader = new ChatContextReader(() => ({ ...config, limits }));
  const { chat, compose } = memoryChat();
  reader.connect({ ...chat, download: async ({ name }) => CONTENTS[name] });
  return {
    read(...names: string[]) {
      const { thread, id } = compose('look');
      return reader.read(thread, {
        id,
        files: names.map((name) => ({ ref: name, name, bytes: CONTENTS[name]?.length })),
      });
    },
    limitTo(attachmentBytes: number) {
      limits = { ...limits, attachmentBytes };
    },
  };
}

test('an image is known by its content, also when an earlier copy is used, and every file is read-only', async () => {
  const { read } = arrange();
  const { files } = await read(...Object.keys(CONTENTS));
  expect(files.map(({ imageType }) => imageType)).toEqual(['image/png', 'image/jpeg', undefined, undefined]);
  expect(files.map(({ path }) => statSync(path).mode & 0o777)).toEqual(Array(4).fill(0o400));
  expect((await read(...Object.keys(CONTENTS))).files).toEqual(files);
});

test('replacing the config changes the largest file that is taken', async () => {
  const { read, limitTo } = arrange();
  limitTo(10);
  expect(await read('shot.dat')).toMatchObject({ files: [], notes: [{ code: 'file_too_large' }] });
  limitTo(1000);
  expect(await read('shot.dat')).toMatchObject({ files: [{ imageType: 'image/png' }], notes: [] });
});

test("a file that is both the request's and in its thread is given once, and one past the limit is named", async () => {
  const config = parseConfig(join(tempDir(), 'threadlane.yaml'), 'dataDir: data', {});
  const reader = new ChatContextReader(() => config);
  const { chat, compose } = memoryChat();
  const files = Array.from({ length: 12 }, (_, at) => ({ name: `${at}.log`, ref: `ref ${at}` }));
  const earlier = { id: '1', at: 1, author: 'UALICE', byPerson: true, addressed: false, text: '', files };
  reader.connect({ ...chat, history: async () => [earlier], download: async () => Buffer.from('log') });
  const { thread, id } = compose('look');

  const context = await reader.read(thread, { id, isReply: true, files: [{ name: '11.log', ref: 'ref 11' }] });
  expect([context.files.length, context.messages[0]?.files.length]).toEqual([1, 10]);
  expect(context.notes).toEqual([{ code: 'parts_unread', detail: '0.log' }]);
});
