import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import type { Setup } from '../support/bot.ts';
import { startHost } from '../support/host.ts';
import { gitEnv, makeRepo, repoAt, tempDir } from '../support/repo.ts';

const TOKEN = 'forge-token';
const LINK = 'https://forge.example/shop/pull/7';

/** Serves a repository through `git http-backend` on loopback, to those who have the token. */
async function serve(path: string): Promise<string> {
  const server = createServer(async (request, response) => {
    const { method, headers, url = '' } = request;
    if (headers.authorization !== `Basic ${btoa(`${TOKEN}:${TOKEN}`)}`) {
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    const [PATH_INFO, QUERY_STRING] = url.split('?');
    const cgi = { PATH_INFO, QUERY_STRING, REQUEST_METHOD: method, CONTENT_TYPE: headers['content-type'] };
    const env = { ...gitEnv, ...cgi, GIT_PROJECT_ROOT: path, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'operator' };
    const options = { env, extendEnv: false, encoding: 'buffer', stripFinalNewline: false } as const;
    const reply = Buffer.from(
      (await execa('git', ['http-backend'], { ...options, input: await buffer(request) })).stdout,
    );
    const end = reply.indexOf('\r\n\r\n');
    const lines = reply.subarray(0, end).toString().split('\r\n');
    response.writeHead(200, Object.fromEntries(lines.map((line) => line.split(': ')))).end(reply.subarray(end + 4));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

function script(path: string, text: string): string {
  writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return path;
}

async function arrange(setup: Setup) {
  const repo = await makeRepo({ 'app.txt': 'one\n' });
  const remote = repoAt(tempDir());
  await remote.git('clone', '--bare', repo.path, '.');
  await repo.git('remote', 'add', 'origin', remote.path);
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');
  const bot = await startHost({ repo, workspace: { deliver: 'pr' }, ...setup });
  script(join(bot.env.PATH, 'gh'), `echo ${LINK}`);
  return { ...bot, remote };
}

test.each(['a credential helper', 'GIT_ASKPASS'])('fetch and push both get the token through %s', async (way) => {
  const askpass = { GIT_ASKPASS: script(join(tempDir(), 'askpass'), 'echo "$GH_TOKEN"') };
  const { repo, remote, ask } = await arrange({
    workspace: { deliver: 'pr', base: 'origin/main' },
    env: { GH_TOKEN: TOKEN, ...(way === 'GIT_ASKPASS' && askpass) },
  });
  await repo.git('remote', 'set-url', 'origin', await serve(remote.path));
  if (way !== 'GIT_ASKPASS') {
    await ask('write new.txt new', 'Cannot fetch main from origin');
    await repo.git('config', 'credential.helper', '!f() { echo username=$GH_TOKEN; echo password=$GH_TOKEN; }; f');
  }
  const { thread } = await ask('write new.txt new', '✓ ant');
  await ask('integrate', LINK, { thread });
  expect(await remote.git('log', '--format=', '--name-only', '--branches', '--not', 'main')).toBe('new.txt');
});

test("a delivery is signed, and runs the pre-push hook in the user's own environment", async () => {
  const { repo, remote, ask, control } = await arrange({ env: { GIT_AUTHOR_NAME: 'From the environment' } });
  const signature = '-----BEGIN PGP SIGNATURE-----\\nsigned\\n-----END PGP SIGNATURE-----\\n';
  const gpg = `cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '${signature}'`;
  await repo.git('config', 'gpg.program', script(join(control, 'gpg'), gpg));
  await repo.git('config', 'commit.gpgsign', 'true');
  // `--porc` is an abbreviated option, which simple-git forbids by default.
  const hook = `git status --porc && echo "$GIT_WORK_TREE|$GIT_COMMITTER_NAME|$GIT_CONFIG_PARAMETERS" > ${control}/hook`;
  script(join(repo.path, '.git/hooks/pre-push'), hook);
  const { thread } = await ask('write new.txt new', '✓ ant');
  await ask('integrate', LINK, { thread });
  expect(readFileSync(join(control, 'hook'), 'utf8')).toBe('||\n');
  expect(await remote.git('log', '--format=raw', '--branches', '--not', 'main')).toMatch(
    /author From the environment .*\ncommitter Operator .*\ngpgsig -----BEGIN/,
  );
});

test('a push that hangs is stopped at its deadline, with a hook that ignores SIGTERM', async () => {
  const { repo, remote, ask, control } = await arrange({ config: { limits: { setupTimeout: '5s' } } });
  const pidFile = join(control, 'pid');
  script(
    join(repo.path, '.git/hooks/pre-push'),
    `trap '' TERM; echo $$ > ${pidFile}; while test -e ${pidFile}; do sleep 0.1; done`,
  );
  const { thread } = await ask('write new.txt new', '✓ ant');
  await ask('integrate', 'it took longer than 5 s', { thread });
  expect(isAlive(Number(readFileSync(pidFile, 'utf8')))).toBe(false);
  expect(await remote.git('rev-list', '--count', '--all')).toBe('1');
});
