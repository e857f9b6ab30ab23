import { expect, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import { startHost } from '../support/host.ts';

test('a plain "cancel" ends every process, and keeps the partial work', async () => {
  const { slack, sees, runs, children } = await startHost();
  const sent = await slack.mention('write half.txt half ; stubborn ; say waiting ; wait never');
  await sees(sent, /▶ ant.*\nwaiting/);
  await slack.say('should we cancel this?', { thread: sent.thread });
  const pids = [runs()[0]?.pid ?? 0, ...children()];
  expect(pids.map(isAlive)).toEqual([true, true]);

  await slack.say('Cancel.', { thread: sent.thread });
  const board = await sees(sent, '✗ ant');
  expect(pids.map(isAlive)).toEqual([false, false]);
  expect(board.text).toContain('cancelled by @UALICE\npartial: 1 file +1 −0');
  expect(board.buttons).toEqual(['Retry', 'Continue with …', 'Integrate', 'Diff', 'Discard']);

  await slack.say('stop', { thread: sent.thread });
  await slack.mention('status', { thread: sent.thread });
  await sees(sent, 'slots busy');
  expect(slack.replies(sent.thread).map(({ text }) => text.split(' ')[0])).toEqual(['write', 'Stopping', '0']);
});

test('in a direct message, a "cancel" on its own means the thread that is live', async () => {
  const { slack, sees } = await startHost();
  const sent = await slack.dm('wait never');
  await slack.dm('cancel');
  await sees(sent, 'cancelled by');
});

test('a "stop" that had nothing to stop does nothing when it is delivered again', async () => {
  const { slack, ask, sees, open } = await startHost();
  const stop = await slack.say('stop');
  await ask('wait go', '▶ ant', { thread: stop.thread });
  await stop.redeliver();
  open('go');
  await sees(stop, '✓ ant');
});

test('a cancel that overtook its request still stops it', async () => {
  const { slack, sees, runs } = await startHost();
  const request = await slack.mention('say too late', { undelivered: true });
  await slack.say('cancel', { thread: request.thread });
  await request.redeliver();
  await sees(request, /✗ ant.*\ncancelled by @UALICE/);
  expect(runs()).toEqual([]);
});

test('a cancel that was missed is found after a reconnection, and after a restart before the queue moves', async () => {
  const { slack, ask, sees, runs, stop, startProgram } = await startHost({ config: { limits: { concurrent: 1 } } });
  const first = await ask('say up ; wait never', /\nup/);
  await slack.say('cancel', { thread: first.thread, undelivered: true });
  slack.dropSockets();
  await sees(first, /✗ ant.*\ncancelled by @UALICE/);

  await slack.connected();
  await ask('say up ; wait never', /\nup/, { thread: first.thread });
  const [unwanted, wanted] = [await ask('say unwanted', 'queued'), await ask('say wanted', 'queued')];
  await stop();
  await slack.say('cancel', { thread: unwanted.thread, undelivered: true });
  await slack.say('cancel', { thread: wanted.thread, undelivered: true, user: 'UEVE' });
  await startProgram();
  await sees(unwanted, 'cancelled by @UALICE before it started');
  await sees(wanted, '✓ ant');
  expect(runs().map(({ task }) => task)).not.toContain('say unwanted');
});
