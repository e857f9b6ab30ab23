import { expect, test } from 'vitest';
import { ApprovalQueue } from '../../src/run/approval-queue.ts';
import { configOf } from '../delegation/rig.ts';

test.each([
  ['needs no approval', false, true],
  ["needs one on a stranger's files", true, false],
])("the workspace's check %s", async (_, isStrangers, isAllowed) => {
  const run = {
    config: configOf({ workspaces: { shop: { path: '/shop', verify: 'make test' } } }),
    task: { workspace: { name: 'shop' }, brief: { permission: 'edit' }, origin: { checkpoint: { isStrangers } } },
    transcript: { step() {} },
  };
  const { approve } = new ApprovalQueue(run, undefined, () => {});
  // A request that is withdrawn already is refused if it would have to be put to a person.
  const call = { tool: 'Bash', subject: 'make test', command: 'make test' };
  expect(await approve(call, AbortSignal.abort())).toBe(isAllowed);
});
