import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { IMAGE_BYTES, imagesOf } from '../../../../adapters/harness/claude/images.ts';
import type { JobFile, Launch } from '../../../../src/ports/harness.ts';
import { newTree, scratchDirectory } from '../../../process/rig.ts';
import { play } from './tapes.ts';

function image(bytes: number): JobFile {
  const path = join(scratchDirectory(), 'shot.png');
  writeFileSync(path, Buffer.alloc(bytes));
  return { path, imageType: 'image/png' };
}

test.each([
  ['one that is too large', [IMAGE_BYTES + 1, 3], 1],
  ['too much in all', Array(5).fill(IMAGE_BYTES), 4],
  ['too many', Array(21).fill(3), 20],
])('images: %s is left out of the prompt, with a notice', async (_, sizes: number[], kept) => {
  const emit = vi.fn();
  expect((await imagesOf({ files: sizes.map(image), emit })).length).toBe(kept);
  expect(emit.mock.calls).toEqual([[{ type: 'notice', text: expect.stringContaining('shot.png') }]]);
});

test('an image that has gone does not fail the run', async () => {
  const files = [{ path: join(scratchDirectory(), 'gone.png'), imageType: 'image/png' }];
  expect(await play('answer', { files })).toMatchObject({
    answer: 'All done.',
    notices: [expect.stringContaining('gone.png')],
  });
});

test('the token of the tools travels in the environment, and a failed connection is told', async () => {
  const launch = vi.fn<Launch>(newTree().launch);
  const tools = { name: 'threadlane', url: 'http://127.0.0.1:1/mcp', token: 'the-token' };
  const { notices } = await play('tools-refused', { tools, launch });
  expect(notices).toEqual([expect.stringContaining('without the threadlane tools')]);
  expect(launch.mock.calls[0]?.[0].command.join()).not.toContain(tools.token);
  expect(Object.values(launch.mock.calls[0]?.[0].env ?? {})).toContain(tools.token);
});
