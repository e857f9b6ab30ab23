import { expect, test } from 'vitest';
import { checkSlack } from '../../../../adapters/chat/slack/identity.ts';
import { prepare } from './setup.ts';

test('an app made from the manifest lacks nothing, and no socket is opened', async () => {
  const { slack } = await prepare();
  expect(await checkSlack(slack)).toEqual({ botName: 'threadlane', missingScopes: [], couldGain: [] });
  expect(slack.calls.map(({ method }) => method)).toEqual(['auth.test', 'apps.connections.open']);
  expect(slack.openSockets()).toBe(0);
});

test('each scope of the manifest is missed', async () => {
  const { slack } = await prepare();
  const inManifest = [...slack.scopes];
  slack.scopes.clear();
  slack.scopes.add('commands');
  const { missingScopes = [], couldGain = [] } = await checkSlack(slack);
  expect([...missingScopes, ...couldGain.map(([scope]) => scope)].sort()).toEqual(inManifest.sort());
});

test.each(['botToken', 'appToken'])('a wrong %s is named', async (key) => {
  const { slack } = await prepare();
  await expect(checkSlack({ ...slack, [key]: 'mistyped' })).rejects.toThrow(`slack.${key} must be`);
});
