// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { complaint, load } from './setup.ts';

const CONFIG = `dataDir: ~/data
slack:
  botToken: \${BOT}
  appToken: \${APP}
access:
  users: 12345678901234567890
  admins: [007, 1e5, 0x1F]
workspaces:
  shop:
    path: ../shop
    copy: .env
`;
const DOTENV = `export BOT="xoxb-1" # the bot's\nAPP = 'xapp-1'\n`;

test.each<[string, (text: string) => string | Buffer]>([
  ['as it is', (text) => text],
  ['with a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['with trailing spaces and no last newline', (text) => text.replaceAll('\n', '  \n').trimEnd()],
])('a config and its .env, saved %s', (_how, saved) => {
  const config = load(saved(CONFIG), { files: { '.env': saved(DOTENV) } });
  expect(config).toMatchObject({
    dataDir: '/home/ada/data',
    slack: { botToken: 'xoxb-1', appToken: 'xapp-1' },
    access: { users: ['12345678901234567890'], admins: ['007', '1e5', '0x1F'] },
    workspaces: [{ path: join(dirname(config.file), '..', 'shop'), copy: ['.env'] }],
  });
});

test.each([
  ['workspace: {}', 'workspaces'],
  ['slack: { bot_token: x }', 'botToken'],
  ['datadir: /a', 'dataDir'],
  ['workspaces: { a: { path: /a, verfiy: x } }', 'verify'],
  ['colour: red', undefined],
])('%j suggests %s', (source, meant) => {
  expect(/Did you mean (\w+)\?/.exec(complaint(source))?.[1]).toBe(meant);
});
