import { expect, test } from 'vitest';
import { cleanEnvironment } from '../../src/process/environment.ts';

test('passes on the common variables and no others', () => {
  const common = { PATH: '/bin', HOME: '/home/ada', LC_ALL: 'C', https_proxy: 'http://proxy', XDG_DATA_HOME: '/data' };
  const host = { ...common, SLACK_BOT_TOKEN: 'dummy', NODE_OPTIONS: '--inspect', GIT_DIR: '/repo', LANG: undefined };
  expect(cleanEnvironment(host, { secrets: [] })).toStrictEqual(common);
});

test('inherits by exact name, or by prefix with a star', () => {
  const host = { ACME_KEY: '1', ACME_URL: '2', NOT_ACME_KEY: '3', LOGIN: '4', LOGIN_TOKEN: '5' };
  const names = Object.keys(cleanEnvironment(host, { inherit: ['ACME_*', 'LOGIN'], secrets: [] }));
  expect(names).toEqual(['ACME_KEY', 'ACME_URL', 'LOGIN']);
});

test('drops a value that holds a secret, whatever its name', () => {
  const host = { PATH: '/bin', HTTPS_PROXY: 'http://bot:dummy-secret@proxy', ACME_KEY: 'dummy-secret' };
  expect(cleanEnvironment(host, { inherit: ['*'], secrets: ['', 'dummy-secret'] })).toEqual({ PATH: '/bin' });
});
