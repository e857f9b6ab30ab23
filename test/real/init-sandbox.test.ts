import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, onPath, sealedEnvironment } from '../support/program.ts';
import { makeRepo } from '../support/repo.ts';

test.runIf(process.platform === 'linux')(
  'init turns the sandbox on where it works, and doctor shows the probe',
  async () => {
    const [env, repo] = [sealedEnvironment(), await makeRepo({ a: '' })];
    const file = join(env.HOME, 'threadlane.yaml');
    const init = () => launch(['init', '--yes', '--force', '--workspace', repo.path, '--config', file], env).exit;
    const doctor = async () => (await launch(['doctor'], env).exit).stdout;

    expect((await init()).stderr).toMatch(/sandbox stays off[\s\S]*bubblewrap/);
    expect(await doctor()).toMatch(/· sandbox +off, and it would not start/);
    writeFileSync(file, readFileSync(file, 'utf8').replace('# sandbox: true', 'sandbox: true'));
    expect(await doctor()).toMatch(/✗ sandbox .*\n.*bubblewrap/);

    for (const program of ['bwrap', 'socat', 'rg', 'which'])
      symlinkSync(onPath(program) ?? program, join(env.PATH, program));
    expect((await init()).stdout).toContain('The sandbox works here');
    expect(await doctor()).toMatch(/✓ sandbox +on for /);
  },
);
