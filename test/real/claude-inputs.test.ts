import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { IMAGE_BYTES } from '../../adapters/harness/claude/images.ts';
import type { Job } from '../../src/ports/harness.ts';
import { runJob } from '../adapters/harness/rig.ts';
import { linesOf, scratchDirectory } from '../process/rig.ts';
import { startToolServer } from '../support/tool-server.ts';
import { arrangeClaude as arrange, claude } from './support/claude.ts';

const DONE = { text: 'All done.' };
const read = (path: string) => ({ tool: 'Read', input: { file_path: path } });

/** Grey noise, which takes a byte for each pixel. */
function png(width: number, height: number): Buffer {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type: string, ...parts: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...parts]);
    return [word(body.length - 4), body, word(crc32(body))];
  };
  const rows = Array.from({ length: height }, () => randomBytes(width + 1).fill(0, 0, 1));
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    ...chunk('IHDR', word(width), word(height), Buffer.from([8, 0, 0, 0, 0])),
    ...chunk('IDAT', deflateSync(Buffer.concat(rows))),
    ...chunk('IEND'),
  ]);
}

describe('files', () => {
  test.each(['readonly', 'edit'] as const)('only the given file can be read unasked when %s', async (permission) => {
    const base = scratchDirectory();
    mkdirSync(join(base, 'real'));
    symlinkSync('real', join(base, 'link'));
    const [path, neighbour] = [join(base, 'link/log (1), [é].txt'), join(base, 'link/other.txt')];
    writeFileSync(path, 'giraffe\nzebra\n');
    writeFileSync(neighbour, 'okapi');
    const grep = { tool: 'Grep', input: { pattern: 'z.bra', path, output_mode: 'content' } };
    const { harness } = await arrange([read(path), grep, read(neighbour), claude.write(path, 'gone'), DONE], {
      args: ['--tools=Read,Grep,Write'],
    });
    const approve = vi.fn<Job['approve']>(async () => false);
    const { seen } = await runJob(harness, { permission, approve, files: [{ path }] });
    const [whole, found, refused] = seen('tool_done').map(({ output }) => output);
    expect(whole).toContain('giraffe');
    expect(found).toContain('zebra');
    expect(refused).toContain('approved');
    expect(approve.mock.calls.map(([{ tool }]) => tool)).toEqual(permission === 'edit' ? ['Read', 'Write'] : []);
    expect(readFileSync(path, 'utf8')).toContain('giraffe');
  });

  test('an image that is too large for the prompt reaches the model scaled down', async () => {
    const path = join(scratchDirectory(), 'large.png');
    writeFileSync(path, png(2100, 2100));
    const { model, harness } = await arrange([read(path), DONE]);
    const { notices } = await runJob(harness, { permission: 'readonly', files: [{ path, imageType: 'image/png' }] });
    const [before, after] = model.requests.map(({ conversation }) => /"data":"([^"]*)"/.exec(conversation)?.[1]);
    expect([notices, before]).toEqual([[expect.stringContaining('large.png')], undefined]);
    expect(Buffer.from(after ?? '', 'base64').length).toSatisfy((bytes: number) => bytes > 0 && bytes < IMAGE_BYTES);
  });

  test('an image that is too tall for the API is scaled down, also before a slash', async () => {
    const path = join(scratchDirectory(), 'tall.png');
    writeFileSync(path, png(100, 9000));
    const { model, harness } = await arrange([DONE]);
    await runJob(harness, { prompt: '/cost looks wrong', files: [{ path, imageType: 'image/png' }] });
    const data = /"data":"([^"]*)"/.exec(model.requests[0]?.conversation ?? '')?.[1];
    expect(Buffer.from(data ?? '', 'base64').readUInt32BE(20)).toBeLessThanOrEqual(8000);
  });
});

describe('tools', () => {
  test('need no approval in an editing run, and are there again on a resume', async () => {
    const { tools, heard } = await startToolServer();
    const call = (word: string) => claude.call(tools.name, 'echo', { word });
    const { harness } = await arrange([call('one'), DONE, call('two'), DONE]);
    const first = await runJob(harness, { tools });
    const second = await runJob(harness, { tools, conversation: first.seen('session')[0]?.conversation });
    expect([heard, first.notices, second.notices]).toEqual([['one', 'two'], [], []]);
  });

  test('a server that refuses the token is told', async () => {
    const { tools } = await startToolServer();
    const job = await runJob((await arrange([DONE])).recording('tools-refused'), { tools: { ...tools, token: 'no' } });
    expect(job).toMatchObject({
      answer: 'All done.',
      notices: [expect.stringContaining('without the threadlane tools')],
    });
  });
});

test('the command to take over finds the conversation', async () => {
  const { model, setup, harness } = await arrange([{ text: 'Noted.' }, DONE]);
  const { seen, tree } = await runJob(harness, { prompt: 'The word is zebra.' });
  const command = harness.takeover?.(seen('session')[0]?.conversation ?? '') ?? [];
  const child = tree.launch({ command: [...command, '--print', 'Which word?'], env: setup.env });
  child.endInput();
  expect(await linesOf(child)).toEqual(['All done.']);
  expect(model.requests[1]?.conversation).toContain('zebra');
});
