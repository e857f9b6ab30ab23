import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { shellWord } from '../../../src/util/format.ts';
import { repoAt, type TestRepo, tempDir } from '../../support/repo.ts';
import type { Stage } from './stage.ts';

const GH = fileURLToPath(new URL('gh.mjs', import.meta.url));
const [HOST, SLUG] = ['github.localhost', 'acme/site'];
export const REPOSITORY = `http://${HOST}/${SLUG}`;

/** Gives a repository a real remote with a forge's address, and puts an `ssh` that reaches it and a `gh` in `bin`. */
export async function hostOnForge(repo: TestRepo, stage: Stage, bin: string): Promise<TestRepo> {
  const remote = repoAt(tempDir());
  await remote.git('clone', '--bare', repo.path, '.');
  await repo.git('remote', 'add', 'origin', `git@${HOST}:${SLUG}.git`);
  await repo.git('config', 'ssh.variant', 'simple');
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');

  const script = (path: string, text: string): void => writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const folder = shellWord(stage.path);
  script(join(bin, 'ssh'), `service=\${2%% *}; exec git "\${service#git-}" ${shellWord(remote.path)}`);
  script(join(bin, 'gh'), `STAGE=${folder} REPOSITORY=${REPOSITORY} exec node ${shellWord(GH)} "$@"`);
  script(
    join(remote.path, 'hooks/post-receive'),
    `while [ -e ${folder}/hold-push ]; do : >${folder}/held-push; sleep 0.02; done`,
  );
  return remote;
}
