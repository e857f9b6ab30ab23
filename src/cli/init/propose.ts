import { basename } from 'node:path';

export interface Commands {
  setup?: string;
  verify?: string;
}

/** Returns the text of a file in the project's top folder, or `undefined` if there is none. */
export type ReadFile = (name: string) => string | undefined;

/** In both tables, the first row whose file exists is used. */
const OTHER_PROJECTS: [file: string, commands: Commands][] = [
  ['Cargo.toml', { verify: 'cargo test' }],
  ['go.mod', { verify: 'go test ./...' }],
  ['uv.lock', { setup: 'uv sync --frozen', verify: 'uv run pytest' }],
  ['poetry.lock', { setup: 'poetry install', verify: 'poetry run pytest' }],
  ['pytest.ini', { verify: 'python3 -m pytest' }],
  ['gradlew', { verify: './gradlew test' }],
  ['mvnw', { verify: './mvnw test' }],
  ['pom.xml', { verify: 'mvn test' }],
  ['mix.exs', { setup: 'mix deps.get', verify: 'mix test' }],
  ['.rspec', { setup: 'bundle install', verify: 'bundle exec rspec' }],
  ['Gemfile', { setup: 'bundle install' }],
  ['composer.lock', { setup: 'composer install' }],
];

interface PackageManager extends Commands {
  /** Runs the tests of every package of a monorepo. */
  verifyAll?: string;
}

const YARN: PackageManager = {
  setup: 'yarn install --immutable',
  verify: 'yarn test',
  verifyAll: 'yarn workspaces foreach --all run test',
};
const BUN: PackageManager = { setup: 'bun install --frozen-lockfile', verify: 'bun run test' };

/** These commands never rewrite a lock file, which would then show up in every task's changes. */
const PACKAGE_MANAGERS: [file: string, manager: PackageManager, content?: RegExp][] = [
  [
    'pnpm-lock.yaml',
    { setup: 'pnpm install --frozen-lockfile', verify: 'pnpm test', verifyAll: 'pnpm --recursive test' },
  ],
  ['.yarnrc.yml', YARN],
  ['yarn.lock', YARN, /^__metadata:/m],
  ['yarn.lock', { setup: 'yarn install --frozen-lockfile', verify: 'yarn test' }],
  ['bun.lock', BUN],
  ['bun.lockb', BUN],
  ['package-lock.json', { setup: 'npm ci', verify: 'npm test', verifyAll: 'npm test --workspaces --if-present' }],
];
const UNLOCKED: PackageManager = { setup: 'npm install --no-package-lock', verify: 'npm test' };

/** `above` reads the folders between the project and the top of its repository, nearest first. */
export function proposeCommands(read: ReadFile, above: readonly ReadFile[] = []): Commands {
  const manifest = read('package.json');
  // A package of a monorepo has its lock file at the monorepo's top.
  const locked = [read, ...above.filter(isMonorepo)].map(packageManagerOf).find(Boolean);
  const node: PackageManager = manifest === undefined ? {} : (locked ?? UNLOCKED);
  // `npm init` writes a test script that only fails.
  if (/"test"\s*:\s*"(?!echo \\"Error: no test)/.test(manifest ?? ''))
    return { setup: node.setup, verify: node.verify };
  const other = OTHER_PROJECTS.find(([file]) => read(file) !== undefined)?.[1] ?? {};
  const pytest = /pytest/.test(read('pyproject.toml') ?? '') ? 'python3 -m pytest' : undefined;
  const make = /^test\s*:/m.test(read('Makefile') ?? '') ? 'make test' : undefined;
  const packages = isMonorepo(read) ? node.verifyAll : undefined;
  return { setup: other.setup ?? node.setup, verify: other.verify ?? make ?? pytest ?? packages };
}

function packageManagerOf(read: ReadFile): PackageManager | undefined {
  return PACKAGE_MANAGERS.find(([file, , content = /^/]) => {
    const text = read(file);
    return text !== undefined && content.test(text);
  })?.[1];
}

function isMonorepo(read: ReadFile): boolean {
  return (
    /^packages\s*:/m.test(read('pnpm-workspace.yaml') ?? '') || /"workspaces"\s*:/.test(read('package.json') ?? '')
  );
}

/** A name is typed in chat, so it is one word. */
export function workspaceName(path: string): string {
  return (
    basename(path)
      .replace(/[^\p{L}\p{N}_.-]+/gu, '-')
      .replace(/^[_.-]+|-+$/g, '') || 'workspace'
  );
}
