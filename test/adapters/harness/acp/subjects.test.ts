import { expect, test } from 'vitest';
import { approvalOf } from '../../../../adapters/harness/acp/permissions.ts';

test.each([
  ['other', { host: 'prod', command: 'systemctl restart app' }, 'prod'],
  ['execute', { command: 'git', args: ['push', '--force'] }, '--force'],
  ['edit', { path: '/etc/x', patchText: '*** Begin Patch\n*** Delete File: /etc/x' }, 'Delete File'],
])('an approval of the kind %s shows all that makes the act', (kind, input, shown) => {
  expect(approvalOf({ id: '1', kind, title: 'tool', input, paths: [], text: '' }, '/lane').subject).toContain(shown);
});
