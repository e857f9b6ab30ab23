// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { REGISTRY } from '../../src/app/registry.ts';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';
import { configJsonSchema } from './json-schema.ts';
import { complaint, load } from './setup.ts';

const FILE = join(PACKAGE_ROOT, 'config', 'threadlane.schema.json');
const made = JSON.parse(JSON.stringify(configJsonSchema(REGISTRY)));
const problemsIn = (source: string) => z.fromJSONSchema(made).safeParse(parse(source)).error?.issues ?? [];
const env = { SLACK_BOT_TOKEN: 'xoxb-1', SLACK_APP_TOKEN: 'xapp-1', N: '3', WAIT: '5m', HOW: 'pr' };

test('the shipped schema is current; UPDATE_SCHEMA=1 rewrites it', async () => {
  if (process.env.UPDATE_SCHEMA === '1') {
    writeFileSync(FILE, JSON.stringify(made));
    await execa('biome', ['format', '--write', '--vcs-enabled=false', FILE], { preferLocal: true, cwd: PACKAGE_ROOT });
  }
  expect(JSON.parse(readFileSync(FILE, 'utf8'))).toEqual(made);
});

test.each([
  ['the example', readFileSync(join(PACKAGE_ROOT, 'config', 'threadlane.example.yaml'), 'utf8')],
  ['keys without values', 'web:\nlimits:\ndefaults:\n  harness:\nharnesses:\n  claude:'],
  ['one value for a list', 'access: { users: 12345, admins: [U1, 7] }\nworkspaces: { 商店: { path: ., copy: .env } }'],
  ['variables', 'web: { port: "${N}" }\nnotifyAfter: ${WAIT}\nworkspaces: { a: { path: ., deliver: "${HOW}" } }'],
  ['units', 'notifyAfter: 0\nlimits: { queueTimeout: 1h 30m, attachmentBytes: 5 MiB, concurrent: "2" }'],
  ['commands', 'harnesses: { a: { type: acp, command: a, env: { N: 1 } }, b: { type: acp, command: [b, 2] } }'],
  ['JSON that names its schema', '{ "$schema": "./threadlane.schema.json", "allowDangerous": "true" }'],
])('the loader and the schema both accept %s', (_name, source) => {
  load(source, { env });
  expect(problemsIn(source)).toEqual([]);
});

test.each([
  'limit: {}',
  'limits: { concurrent: 0 }',
  'limits: { queueTimeout: 60 }',
  'limits: { attachmentBytes: big }',
  'workspaces: { a: { verify: x } }',
  'workspaces: { a: { path: ., deliver: mail } }',
  'access: { users: [{ id: U1 }] }',
  'slack: { botToken: xapp-1, appToken: xapp-1 }',
  'allowDangerous: maybe',
])('both refuse %j', (source) => {
  complaint(source);
  expect(problemsIn(source)).not.toEqual([]);
});

test('an editor is given defaults as they are written', () => {
  expect(made.properties.notifyAfter).toMatchObject({ default: '30s', description: expect.any(String) });
});
