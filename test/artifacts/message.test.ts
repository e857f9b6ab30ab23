import { expect, test } from 'vitest';
import { messageFor } from '../../src/artifacts/publish/message.ts';
import type { Task } from '../../src/model/task.ts';
import { aTask } from '../store/records.ts';

function answered(answer: string, objective = 'Fix this', fields: Partial<Task> = {}): Task {
  const files = ['src/login.js', 'test/login.test.js'].map((path) => ({ path, added: 1, removed: 0 }));
  const task = aTask('a1aaa', {
    answer,
    artifact: { commit: '', tree: '', files, state: 'pending', since: 0, decisions: [] },
  });
  return { ...task, brief: { ...task.brief, objective, verify: { command: 'npm test', asked: false } }, ...fields };
}

test.each([
  ['It was a race.\n\n**Title:** Wait for the `session` before a login\n', 'Wait for the session before a login'],
  ["Done! I've limited logins to five a minute. Tests pass.", 'Limited logins to five a minute'],
  ['## Summary\n\n- Moved the check into [login.js](/tmp/lane/login.js).', 'Moved the check into login.js'],
  ['Renamed the page.\n```yaml\ntitle: Not the title at all\n```', 'Renamed the page'],
  ['已修复登录时的竞态问题。测试通过。', '已修复登录时的竞态问题'],
  ['Done.\nTitle: fix this', 'Change src/login.js and 1 more'],
  ['Fixed it for you. All tests pass now.', 'Change src/login.js and 1 more'],
  ['', 'Change src/login.js and 1 more'],
])('the answer %j to "Fix this" has the title %j', (answer, title) => {
  expect(messageFor(answered(answer), []).title).toBe(title);
});

test('a request stands in only where the agent described nothing, and the newest title wins', () => {
  expect(messageFor(answered('Done.', 'limit logins to five a minute'), []).title).toBe(
    'Limit logins to five a minute',
  );
  const first = answered('Title: Limit the logins');
  expect(messageFor(answered('Renamed a variable there.'), [first]).title).toBe('Limit the logins');
  expect(messageFor(answered('Title: Limit logins and resets'), [first]).title).toBe('Limit logins and resets');
});

test("a pull request has the answer, the check's result and the thread, and the commit claims no check that failed", () => {
  const task = answered('It was a race.\nTitle: Wait for the session', 'Fix this', {
    verification: { result: 'failed', output: '' },
  });
  expect(messageFor(task, [], 'https://chat.example/t/1')).toEqual({
    title: 'Wait for the session',
    commit: 'Wait for the session\n\nIt was a race.\n\nAsked for:\n- Fix this\n\nThreadlane-task: a1aaa (claude)\n',
    pullRequest:
      'It was a race.\n\nAsked for:\n- Fix this\n\nCheck: `npm test` **failed**.\n\n' +
      'Made by claude as Threadlane task a1aaa, in [this thread](https://chat.example/t/1).',
  });
});
