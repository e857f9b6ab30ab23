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

/** These commands never rewrite a lock file, which would then show up in every task's changes. */
const NODE_PROJECTS: [file: string, commands: Commands][] = [
  ['pnpm-lock.yaml', { setup: 'pnpm install --frozen-lockfile', verify: 'pnpm test' }],
  ['.yarnrc.yml', { setup: 'yarn install --immutable', verify: 'yarn test' }],
  ['yarn.lock', { setup: 'yarn install --frozen-lockfile', verify: 'yarn test' }],
  ['bun.lock', { setup: 'bun install --frozen-lockfile', verify: 'bun run test' }],
  ['bun.lockb', { setup: 'bun install --frozen-lockfile', verify: 'bun run test' }],
  ['package-lock.json', { setup: 'npm ci', verify: 'npm test' }],
  ['package.json', { setup: 'npm install --no-package-lock', verify: 'npm test' }],
];

export function proposeCommands(read: ReadFile): Commands {
  const first = (table: typeof NODE_PROJECTS): Commands => table.find(([file]) => read(file) !== undefined)?.[1] ?? {};
  const manifest = read('package.json');
  const node = manifest === undefined ? {} : first(NODE_PROJECTS);
  // `npm init` writes a test script that only fails.
  if (/"test"\s*:\s*"(?!echo \\"Error: no test)/.test(manifest ?? '')) return node;
  const other = first(OTHER_PROJECTS);
  const pytest = /pytest/.test(read('pyproject.toml') ?? '') ? 'python3 -m pytest' : undefined;
  const make = /^test\s*:/m.test(read('Makefile') ?? '') ? 'make test' : undefined;
  return { setup: other.setup ?? node.setup, verify: other.verify ?? make ?? pytest };
}

/** A name is typed in chat, so it is one word. */
export function workspaceName(path: string): string {
  return (
    basename(path)
      .replace(/[^\p{L}\p{N}_.-]+/gu, '-')
      .replace(/^[_.-]+|-+$/g, '') || 'workspace'
  );
}
