import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { Job } from '../../../src/ports/harness.ts';
import { startJob } from '../../adapters/harness/rig.ts';
import { isAlive, newTree } from '../../process/rig.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { arrangeLane, type RealCli, screenshot } from './cli.ts';
import type { Script } from './model.ts';
import { describeSteering } from './steering.ts';
import { describeTurns } from './turns.ts';

const DONE = { text: 'All done.' };
/** No CLI takes this for a harmless command. */
const RISKY = `node -e "require('fs').writeFileSync('ran.txt', 'ran')"`;

/** What every real agent CLI must do, through its adapter, in a worktree such as a lane. */
export function describeRealContract(cli: RealCli): void {
  const arrange = (script: Script) => arrangeLane(cli, script);
  const risky = cli.shell(RISKY, { beyondSandbox: true });

  describeSteering(cli);
  describeTurns(cli);
  describe(`the contract of the real ${cli.name}`, () => {
    test('is the pinned version', async () => {
      expect(await (await arrange([])).harness.detect(newTree().launch)).toBe(cli.version);
    });

    test('edits without asking, sees an image, and answers', async () => {
      const { run, place, model } = await arrange([cli.write('new.txt', 'hello\n'), DONE]);
      const approve = vi.fn(async () => false);
      const { answer, failure, usage, seen } = await run({ approve, files: [screenshot()] });
      expect({ answer, failure }).toEqual({ answer: 'All done.' });
      expect(readFileSync(join(place.directory, 'new.txt'), 'utf8')).toBe('hello\n');
      expect(approve).not.toHaveBeenCalled();
      expect(seen('tool').map(({ detail }) => detail)).toContainEqual(expect.stringContaining('new.txt'));
      expect(usage?.outputTokens).toBeGreaterThan(0);
      expect(model.requests[0]?.conversation).toContain('image/png');
    });

    test.each([true, false])('asks about a shell command in full, and obeys the answer %s', async (allowed) => {
      const { run, has } = await arrange([risky, DONE]);
      const approve = vi.fn<Job['approve']>(async () => allowed);
      const { answer, failure } = await run({ approve });
      const asked = approve.mock.calls.map(([{ subject, command, isOpaque }]) => ({ subject, command, isOpaque }));
      expect(asked).toEqual([{ subject: RISKY, command: RISKY }]);
      expect({ answer, failure, ran: has('ran.txt') }).toEqual({ answer: 'All done.', ran: allowed });
    });

    test('cannot write when read-only, and nobody is asked to let it', async () => {
      const { run, has } = await arrange([cli.write('new.txt', 'no\n'), cli.shell(RISKY), risky, DONE]);
      const approve = vi.fn(async () => true);
      const { answer } = await run({ permission: 'readonly', approve });
      expect([answer, has('new.txt'), has('ran.txt')]).toEqual(['All done.', false, false]);
      expect(approve).not.toHaveBeenCalled();
    });

    test('calls the tools that it is given, unasked, even when read-only', async () => {
      const { tools, heard } = await startToolServer();
      const { run, model, place } = await arrange([cli.call(tools.name, 'echo', { word: 'hello' }), DONE]);
      const launch = vi.fn<Job['launch']>(newTree(place).launch);
      expect((await run({ tools, launch, permission: 'readonly' })).answer).toBe('All done.');
      expect(heard).toEqual(['hello']);
      expect(model.requests[1]?.conversation).toContain('echo of hello');
      expect(launch.mock.calls.flatMap(([{ command }]) => command).join()).not.toContain(tools.token);
    });

    test('resumes a conversation, and reports only what the new run used', async () => {
      const { run, model } = await arrange([{ text: 'Noted.' }, DONE]);
      const first = await run({ prompt: 'The word is marmalade.' });
      const conversation = first.seen('session').findLast((event) => event.conversation)?.conversation;
      const second = await run({ conversation, prompt: 'Which word?' });
      expect(model.requests[1]?.conversation).toContain('marmalade');
      expect(second.answer).toBe('All done.');
      expect(second.seen('words').map(({ text }) => text)).not.toContain('Noted.');
      expect(second.usage?.outputTokens).toBe(first.usage?.outputTokens);
      expect(second.usage?.costUsd ?? 0).toBeCloseTo(first.usage?.costUsd ?? 0, 6);
    });

    test('says that a conversation is lost', async () => {
      const { run, model } = await arrange([DONE]);
      expect((await run({ conversation: randomUUID() })).failure?.code).toBe('conversation_lost');
      expect(model.requests).toEqual([]);
    });

    test('gives up on a login that stays refused', async () => {
      const { run, model } = await arrange([{ error: 401, message: 'Invalid API key' }]);
      expect((await run()).failure).toMatchObject({ code: 'not_logged_in' });
      expect(model.requests.length).toBeLessThanOrEqual(6);
    });

    test('is cancelled during a long command, and nothing survives', async () => {
      const command = `sh -c 'trap "" TERM; sleep 600 & echo $$ $! > pids; wait'`;
      const { harness, place, has } = await arrange([cli.shell(command, { beyondSandbox: true }), { hang: true }]);
      const job = startJob(harness, { ...place, approve: async () => true });
      const pids = () => (has('pids') ? readFileSync(join(place.directory, 'pids'), 'utf8').split(' ') : []);
      const living = () => pids().map(Number).filter(isAlive);
      await expect.poll(living).toHaveLength(2);
      await job.tree.remember();
      job.cancel();
      expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
      expect(await job.tree.stop()).toBe(true);
      expect(living()).toEqual([]);
    });
  });
}
